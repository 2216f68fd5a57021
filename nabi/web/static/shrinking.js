// Makes a photo small enough for a weak signal, and leaves its location on the phone.
import { isClip, withoutPlace } from "./clips.js";
import { exifSegment, findExif, withoutOrientation } from "./exif.js";
import { isJpeg, jpegParts, pictureSegments } from "./jpeg.js";

// docs/figures.md has what these cost and save.
const LONGEST_SIDE = 1600;
const QUALITIES = [0.8, 0.7, 0.6]; // the first that makes the photo light is taken, or else the last
// Under four seconds on a weak signal. A JPEG that is this light already keeps its pixels.
const LIGHT_BYTES = 350_000;
// The server refuses more, and reading it could use up a phone's memory.
const MOST_BYTES = 60 * 2 ** 20;

// The token of a photo that the server would refuse, so that it is not sent at all. A clip may be larger.
export function tokenIfTooLarge(file) {
  return !isClip(file) && file.size > MOST_BYTES ? `too-large:${MOST_BYTES / 2 ** 20}` : undefined;
}

// Returns a JPEG with no metadata but its dates and orientation, or the file itself if the browser cannot decode it.
export async function shrunk(file) {
  if (isClip(file)) return withoutPlace(file).catch(() => file);
  if (file.size > MOST_BYTES) return file;
  try {
    const bytes = await bytesOf(file);
    const { start, tags } = findExif(bytes);
    // Browsers differ in the formats whose orientation they obey. So it is hidden from them, and left to the server.
    if (start !== null && !turnsItself(bytes)) bytes[start] = 0;
    const exif = exifSegment(turnsItself(bytes) ? withoutOrientation(tags) : tags);
    const parts = jpegParts([exif, ...await smallPicture(bytes)]);
    return new File(parts, file.name, { type: "image/jpeg", lastModified: file.lastModified });
  } catch {
    return file;
  }
}

// HEIC and AVIF say which way is up outside their EXIF block, and every decoder obeys that.
function turnsItself(bytes) {
  return String.fromCharCode(...bytes.subarray(4, 8)) === "ftyp";
}

async function smallPicture(bytes) {
  if (!isJpeg(bytes)) return redrawnSegments([bytes]);
  const segments = pictureSegments(bytes);
  const parts = jpegParts(segments);
  if (new Blob(parts).size <= LIGHT_BYTES) return segments;
  // A phone may lack the memory to draw a very large photo. Its location can still stay behind.
  return redrawnSegments(parts).catch(() => segments);
}

async function redrawnSegments(parts) {
  return pictureSegments(await bytesOf(await redrawn(new Blob(parts))));
}

export async function redrawn(blob, longestSide = LONGEST_SIDE, qualities = QUALITIES) {
  const picture = await createImageBitmap(blob);
  const scale = Math.min(1, longestSide / Math.max(picture.width, picture.height));
  const canvas = document.createElement("canvas");
  canvas.width = Math.round(picture.width * scale);
  canvas.height = Math.round(picture.height * scale);
  const context = canvas.getContext("2d");
  context.fillStyle = "white"; // as the server puts behind a transparent picture
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = "high";
  context.drawImage(picture, 0, 0, canvas.width, canvas.height);
  picture.close();
  let jpeg;
  for (const quality of qualities) {
    jpeg = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", quality));
    if (jpeg.size <= LIGHT_BYTES) break;
  }
  // Safari frees a canvas late, and refuses new ones meanwhile.
  canvas.width = 0;
  return jpeg;
}

async function bytesOf(blob) {
  return new Uint8Array(await blob.arrayBuffer());
}

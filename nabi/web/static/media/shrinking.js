// Makes a photo small enough for a weak signal, and leaves its location on the phone.
import { isClip, withoutPlace } from "./clips.js";
import { exifSegment, findExif, withoutOrientation } from "./exif.js";
import { isJpeg, jpegParts, pictureSegments } from "./jpeg.js";

/** @import { Bytes } from "./jpeg.js" */

// docs/figures.md has what these cost and save.
// The first of these that makes the photo light is taken, or else the last. Each is a longest side and a quality.
const STEPS = [
  [1600, 0.8],
  [1600, 0.65],
  [1280, 0.65],
  [1280, 0.5],
  [1024, 0.6],
  [800, 0.6],
];
const MOST_SAVED_BY_A_STEP = 1.5; // times; a heavier photo skips one
// It takes 2.1 s on a weak signal. A JPEG that is this light already keeps its pixels.
const LIGHT_BYTES = 200_000;
// The server refuses more, and reading it could use up a phone's memory.
export const MOST_BYTES = 60 * 2 ** 20;

/**
 * The server would refuse it, so it need not be sent at all. A clip may be larger.
 * @param {File} file
 */
export function isTooLargeAPhoto(file) {
  return !isClip(file) && file.size > MOST_BYTES;
}

/**
 * Returns a JPEG with no metadata but its dates and orientation, or the file itself if the browser cannot decode it.
 * @param {File} file
 */
export async function shrunk(file) {
  if (isClip(file)) return withoutPlace(file).catch(() => file);
  if (file.size > MOST_BYTES) return file;
  try {
    const bytes = await bytesOf(file);
    const { start, tags } = findExif(bytes);
    // Browsers differ in the formats whose orientation they obey. So it is hidden from them, and left to the server.
    if (start !== null && !turnsItself(bytes)) bytes[start] = 0;
    const exif = exifSegment(turnsItself(bytes) ? withoutOrientation(tags) : tags);
    const parts = jpegParts([exif, ...(await smallPicture(bytes))]);
    return new File(parts, file.name, { type: "image/jpeg", lastModified: file.lastModified });
  } catch {
    return file;
  }
}

/**
 * HEIC and AVIF say which way is up outside their EXIF block, and every decoder obeys that.
 * @param {Bytes} bytes
 */
function turnsItself(bytes) {
  return String.fromCharCode(...bytes.subarray(4, 8)) === "ftyp";
}

/** @param {Bytes} bytes */
async function smallPicture(bytes) {
  if (!isJpeg(bytes)) return redrawnSegments([bytes]);
  const segments = pictureSegments(bytes);
  const parts = jpegParts(segments);
  if (new Blob(parts).size <= LIGHT_BYTES) return segments;
  // A phone may lack the memory to draw a very large photo. Its location can still stay behind.
  return redrawnSegments(parts).catch(() => segments);
}

/** @param {Bytes[]} parts */
async function redrawnSegments(parts) {
  // Firefox cannot decode a Blob that is in several parts.
  const whole = new Blob([await new Blob(parts).arrayBuffer()]);
  return pictureSegments(await bytesOf(await redrawn(whole)));
}

/** @param {Blob} blob */
export async function redrawn(blob, steps = STEPS) {
  const picture = await createImageBitmap(blob);
  const largest = drawn(picture, steps[0][0]);
  picture.close();
  /** @type {Blob | null} */
  let jpeg = null;
  for (let step = 0; step < steps.length; step += 1) {
    const isHopeless = jpeg && jpeg.size > LIGHT_BYTES * MOST_SAVED_BY_A_STEP;
    if (isHopeless && step + 1 < steps.length) step += 1;
    const [longestSide, quality] = steps[step];
    const canvas = drawn(largest, longestSide);
    jpeg = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", quality));
    // Safari frees a canvas late, and refuses new ones meanwhile.
    canvas.width = 0;
    if (!jpeg || jpeg.size <= LIGHT_BYTES) break;
  }
  largest.width = 0;
  if (!jpeg) throw new Error("The browser could not write the JPEG.");
  return jpeg;
}

/**
 * @param {ImageBitmap | HTMLCanvasElement} picture
 * @param {number} longestSide
 */
function drawn(picture, longestSide) {
  const scale = Math.min(1, longestSide / Math.max(picture.width, picture.height));
  const canvas = document.createElement("canvas");
  canvas.width = Math.round(picture.width * scale);
  canvas.height = Math.round(picture.height * scale);
  const context = canvas.getContext("2d");
  if (!context) throw new Error("The browser has no room for a canvas.");
  context.fillStyle = "white"; // as the server puts behind a transparent picture
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = "high";
  context.drawImage(picture, 0, 0, canvas.width, canvas.height);
  return canvas;
}

/** @param {Blob} blob */
async function bytesOf(blob) {
  return new Uint8Array(await blob.arrayBuffer());
}

// Copies a photo's dates and orientation into a new EXIF block, and nothing else. The server reads what they mean.

// Every format keeps EXIF as a small TIFF file, so looking for its start saves a parser for each format.
const TIFF_START = /II\*\0|MM\0\*/g;
const ORIENTATION = 0x0112;
const EXIF_DIRECTORY = 0x8769;
const MAIN_TAGS = [ORIENTATION, 0x0132]; // and DateTime
const EXIF_TAGS = [0x9003, 0x9004, 0x9010, 0x9011, 0x9012]; // DateTimeOriginal, DateTimeDigitized, the three offsets
const [TEXT, SHORT, LONG] = [2, 3, 4];
const ENTRY_BYTES = 12;
const INLINE_BYTES = 4; // a value that is no longer than this stands in its entry
const LONGEST_TEXT = 32;
const FIRST_DIRECTORY = 8;

// Returns where the block starts, and a Map of its tags: a number for the orientation, and bytes for the others.
export function findExif(bytes) {
  for (const { index } of new TextDecoder("latin1").decode(bytes).matchAll(TIFF_START)) {
    const tags = readTags(bytes.subarray(index));
    if (tags.size) return { start: index, tags };
  }
  return { start: null, tags: new Map() };
}

export function withoutOrientation(tags) {
  return new Map([...tags].filter(([tag]) => tag !== ORIENTATION));
}

function readTags(tiff) {
  const view = new DataView(tiff.buffer, tiff.byteOffset, tiff.length);
  const littleEndian = tiff[0] === "I".charCodeAt(0);
  // What points outside the file reads as 0, since a photo with a broken tag is still a photo.
  const short = (at) => (at + 2 <= tiff.length ? view.getUint16(at, littleEndian) : 0);
  const long = (at) => (at + 4 <= tiff.length ? view.getUint32(at, littleEndian) : 0);
  const entriesAt = (at) => Array.from({ length: short(at) }, (_, index) => at + 2 + index * ENTRY_BYTES);

  const main = entriesAt(long(4));
  const pointer = main.find((entry) => short(entry) === EXIF_DIRECTORY);
  const tags = new Map();
  for (const entry of pointer ? [...entriesAt(long(pointer + 8)), ...main] : main) {
    const [tag, type, count] = [short(entry), short(entry + 2), long(entry + 4)];
    if (tag === ORIENTATION) {
      tags.set(tag, type === LONG ? long(entry + 8) : short(entry + 8));
    } else if ((MAIN_TAGS.includes(tag) || EXIF_TAGS.includes(tag)) && count > INLINE_BYTES) {
      const start = long(entry + 8);
      tags.set(tag, tiff.slice(start, start + Math.min(count, LONGEST_TEXT)));
    }
  }
  return tags;
}

// A JPEG segment that holds the tags: the main directory, the EXIF directory, and then their texts.
export function exifSegment(tags) {
  const entriesFor = (wanted) => wanted.filter((tag) => tags.has(tag)).map((tag) => [tag, tags.get(tag)]);
  const [main, exif] = [entriesFor(MAIN_TAGS), entriesFor(EXIF_TAGS)];
  const exifAt = FIRST_DIRECTORY + directoryBytes(main.length + 1);
  main.push([EXIF_DIRECTORY, exifAt]);
  const textsAt = exifAt + directoryBytes(exif.length);
  const texts = [];

  function entry([tag, value]) {
    if (tag === ORIENTATION) return [two(tag), two(SHORT), four(1), two(value), two(0)];
    if (tag === EXIF_DIRECTORY) return [two(tag), two(LONG), four(1), four(value)];
    const at = textsAt + texts.length;
    texts.push(...value);
    return [two(tag), two(TEXT), four(value.length), four(at)];
  }

  const directories = [main, exif].map((entries) => [two(entries.length), entries.map(entry), four(0)]);
  const body = [...new TextEncoder().encode("Exif\0\0MM\0*"), four(FIRST_DIRECTORY), directories, texts].flat(Infinity);
  return new Uint8Array([0xff, 0xe1, ...two(body.length + 2), ...body]);
}

function directoryBytes(entries) {
  return 2 + entries * ENTRY_BYTES + 4;
}

function two(number) {
  return [(number >> 8) & 0xff, number & 0xff];
}

function four(number) {
  return [...two(number >> 16), ...two(number)];
}

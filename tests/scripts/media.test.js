// The parsers that keep a photo's or a clip's location on the phone. Their input is written here, byte by byte.
import assert from "node:assert/strict";
import { test } from "node:test";
import { isClip, withoutPlace } from "../../nabi/web/static/media/clips.js";
import { exifSegment, findExif, withoutOrientation } from "../../nabi/web/static/media/exif.js";
import { isJpeg, jpegParts, pictureSegments } from "../../nabi/web/static/media/jpeg.js";

const bytes = (...parts) => new Uint8Array(Buffer.concat(parts.map((part) => Buffer.from(part, "latin1"))));
const text = (data) => Buffer.from(data).toString("latin1");

function number(value, size, isLittleEndian = false) {
  const written = Buffer.alloc(size);
  written.writeUIntBE(value, 0, size);
  return isLittleEndian ? written.reverse() : written;
}

// == EXIF ==

const [ORIENTATION, TAKEN, OWNER] = [0x0112, 0x9003, 0xa430];
const TIME = "2024:05:06 19:08:09\0";
const PLACE = "Mangwon market\0";

/** A camera's block: an orientation, a time, an owner's address, and a GPS directory. */
function cameraTiff(isLittleEndian) {
  const two = (value) => number(value, 2, isLittleEndian);
  const four = (value) => number(value, 4, isLittleEndian);
  const entry = (tag, type, count, value) => bytes(two(tag), two(type), four(count), value);
  const directory = (...entries) => bytes(two(entries.length), ...entries, four(0));
  const [exifAt, gpsAt, timeAt, placeAt] = [50, 80, 98, 118];
  return bytes(
    isLittleEndian ? "II*\0" : "MM\0*",
    four(8),
    directory(
      entry(ORIENTATION, 3, 1, bytes(two(6), two(0))),
      entry(0x8769, 4, 1, four(exifAt)),
      entry(0x8825, 4, 1, four(gpsAt)),
    ),
    directory(entry(TAKEN, 2, TIME.length, four(timeAt)), entry(OWNER, 2, PLACE.length, four(placeAt))),
    directory(entry(0x0012, 2, PLACE.length, four(placeAt))),
    TIME,
    PLACE,
  );
}

const KEPT_TAGS = new Map([
  [ORIENTATION, 6],
  [TAKEN, bytes(TIME)],
]);

for (const isLittleEndian of [true, false]) {
  test(`only the time and the orientation are read from a ${isLittleEndian ? "little" : "big"}-endian block`, () => {
    assert.deepEqual(findExif(bytes("header", cameraTiff(isLittleEndian))), { start: 6, tags: KEPT_TAGS });
  });
}

test("bytes that only look like a block's start are passed over", () => {
  assert.deepEqual(findExif(bytes("II*\0\xff\xff\xff\xff", cameraTiff(true))), { start: 8, tags: KEPT_TAGS });
  assert.deepEqual(findExif(bytes("no block")), { start: null, tags: new Map() });
});

test("a block that is cut off anywhere gives no tags but its own", () => {
  const whole = cameraTiff(true);
  for (let length = 0; length < whole.length; length += 1) {
    const strange = [...findExif(whole.slice(0, length)).tags.keys()].filter((tag) => !KEPT_TAGS.has(tag));
    assert.deepEqual(strange, []);
  }
});

test("the new segment states its length, holds the same tags, and has no place", () => {
  const segment = exifSegment(findExif(cameraTiff(true)).tags);
  assert.deepEqual(segment.slice(0, 10), bytes("\xff\xe1", number(segment.length - 2, 2), "Exif\0\0"));
  assert.deepEqual(findExif(segment).tags, KEPT_TAGS);
  assert.doesNotMatch(text(segment), /Mangwon/);
});

test("a photo that is upright already keeps only its time", () => {
  assert.deepEqual([...findExif(exifSegment(withoutOrientation(KEPT_TAGS))).tags.keys()], [TAKEN]);
});

// == JPEG ==

const segment = (kind, content) => bytes([0xff, kind], number(content.length + 2, 2), content);
const [START, END] = ["\xff\xd8", "\xff\xd9"];
const COLOUR = [segment(0xe0, "JFIF\0"), segment(0xe2, "ICC_PROFILE\0"), segment(0xee, "Adobe")];
// Its pixels hold an escaped 0xff and a restart marker, neither of which ends it.
const SCAN = bytes(segment(0xda, "head"), "one\xff\x00two\xff\xd0three");
const PICTURE = [segment(0xdb, "table"), SCAN, segment(0xc4, "table"), SCAN];

test("a JPEG keeps its colours and every scan, and loses its metadata and what follows its end", () => {
  const metadata = [segment(0xe1, `Exif${START}thumbnail${END}`), segment(0xed, PLACE), segment(0xfe, PLACE)];
  const photo = bytes(START, ...metadata, ...COLOUR, "\xff\xff", ...PICTURE, END, "a video", PLACE);
  assert.deepEqual(bytes(...jpegParts(pictureSegments(photo))), bytes(START, ...COLOUR, ...PICTURE, END));
});

test("a JPEG that is cut off anywhere is refused", () => {
  const whole = bytes(START, ...COLOUR, ...PICTURE, END);
  for (let length = 2; length < whole.length; length += 1) {
    assert.throws(() => pictureSegments(whole.slice(0, length)), RangeError);
  }
});

test("a JPEG is known by its first two bytes", () => {
  assert.deepEqual(
    [START, "\x89PNG", ""].map((start) => isJpeg(bytes(start))),
    [true, false, false],
  );
});

// == Clips ==

const FILMED_AT = "+37.5665+126.9780+038.000/";
const box = (name, content) => bytes(number(content.length + 8, 4), name, content);
const largeBox = (name, content) => bytes(number(1, 4), name, number(0, 4), number(content.length + 16, 4), content);

async function blanked(data) {
  return new Uint8Array(await (await withoutPlace(new File([data], "cat.mov"))).arrayBuffer());
}

for (const [size, frames] of [
  ["32", box("mdat", FILMED_AT)],
  ["64", largeBox("mdat", FILMED_AT)],
]) {
  test(`each place in a clip's tags turns to zeros, behind frames with a ${size}-bit size that stay as they are`, async () => {
    const clip = (one, other) =>
      bytes(box("ftyp", "qt  "), frames, box("moov", `\xa9xyz\x80${one} ${other}`), box("free", "end"));
    const expected = clip("+00.0000+000.0000+000.000/", "-00.00-000.00/");
    assert.deepEqual(await blanked(clip(FILMED_AT, "-33.86-151.20/")), expected);
  });
}

test("a file with no tags, or that is no row of boxes, is sent as it is", async () => {
  for (const data of [box("mdat", FILMED_AT), bytes("RIFF....AVI LIST...."), new Uint8Array(40), bytes("")]) {
    assert.deepEqual(await blanked(data), data);
  }
});

test("a clip is known by its type or by its name", () => {
  const files = [new File([], "cat", { type: "video/webm" }), new File([], "CAT.MOV"), new File([], "mov.jpg")];
  assert.deepEqual(files.map(isClip), [true, true, false]);
});

"""What the name of a folder or a sheet says by itself: whether it can be a cat's, and if not, what it is."""

import re
from enum import Enum, auto

from gallery.catalogue.spellings import is_placeholder
from gallery.store.names import name_key


class Kind(Enum):
    NAME = auto()
    GROUP = auto()  # "Park cats": never one cat, but perhaps a colony
    UNSORTED = auto()  # a placeholder, or a camera's card: photos of any cat
    DEVICE = auto()
    DATE = auto()
    DESCRIPTION = auto()
    NAME_OR_DESCRIPTION = auto()  # Summer, May and 봄 are also common names
    WRAPPING = auto()


MONTHS = """january february march april may june july august september october november december
    jan feb mar apr jun jul aug sep sept oct nov dec"""
SEASONS = "spring summer autumn fall winter 봄 여름 가을 겨울"
# A name made of these words alone has the kind of the first list that it draws on.
VOCABULARY = {
    Kind.UNSORTED: """unknown unknowns unsorted unnamed unidentified unlabelled unlabeled uncategorized unclassified
        untitled unsure misc miscellaneous other others etc mixed various random pending inbox todo sort identify
        noname dcim sd sdcard card 모름 미분류 미확인 미정 미상 기타 미정리 정리중 이름없음 이름모름 분류전 확인필요""",
    Kind.DEVICE: """camera cameras cam trailcam gopro cctv phone iphone ipad android roll screenshot screenshots
        download downloads kakaotalk whatsapp telegram messenger instagram facebook bluetooth airdrop icloud google
        takeout dropbox onedrive drive usb sent received restored 카메라 휴대폰 핸드폰 아이폰 폰 스크린샷 캡처
        다운로드 카카오톡 카톡 받은 구글""",
    Kind.DESCRIPTION: """face faces head body side sides front back left right top tail ear ears eye eyes profile
        closeup closeups close portrait portraits full old older new newer recent latest before after surgery
        neutering neutered spay spayed vet clinic hospital treatment injury injured wound sleeping eating feeding
        playing best good bad blurry favorites favourites edited edit edits original originals raw cropped crops
        resized extra extras more day night morning evening indoor indoors outdoor outdoors inside outside adult
        young visit visits trip week adopted 얼굴 정면 측면 옆모습 뒷모습 앞모습 전신 꼬리 왼쪽 오른쪽 예전 옛날 과거
        최근 수술 중성화 병원 치료 부상 원본 보정 편집 어릴때 어릴 입양""",
    Kind.NAME_OR_DESCRIPTION: f"{MONTHS} {SEASONS} kitten baby home garden yard 아기 새끼",
    Kind.WRAPPING: """cat cats kittens strays pets animals photo photos picture pictures pic pics image images img imgs
        video videos media album albums gallery folder folders file files data dataset export exports import imports
        upload uploads backup backups archive copy batch source src input in all sorted named shared documents
        desktop temp tmp jpg jpeg heic png colonies 고양이 길고양이 길냥이 냥이들 사진 사진첩 포토 이미지 동영상
        앨범 갤러리 폴더 파일 자료 모음 백업 복사본 전체 정리 문서 바탕화면""",
}
WORDS = {kind: set(words.split()) for kind, words in VOCABULARY.items()}
FILLERS = "my our the of from to and by up at for street stray feral trail 새 내 우리 동네 들 전 후 때 의"
KNOWN_WORDS = set(FILLERS.split()).union(*WORDS.values())
# Korean is often written without spaces, so its words are picked out of the text, the longest first.
KOREAN_WORDS = sorted((word for word in KNOWN_WORDS if not word.isascii()), key=len, reverse=True)
WORD = re.compile("|".join([*KOREAN_WORDS, r"[a-z]+", r"[^\W\d_]"]))

YEAR = r"(?:199\d|20[0-3]\d)"
MONTH = r"(?:0[1-9]|1[0-2])"
DAY = r"(?:0[1-9]|[12]\d|3[01])"
WHOLE_DATE = re.compile(
    rf"(?:{YEAR}{MONTH}{DAY}|{YEAR}[-._ ]+\d\d?[-._ ]+\d\d?|{YEAR}년 ?\d\d?월 ?\d\d?일"
    rf"|\d\d?[-._]\d\d?[-._]{YEAR}|[12]\d[-._]?{MONTH}[-._]?{DAY})(?!\d)"
)
DATE = re.compile(
    rf"(?<!\d)(?:{WHOLE_DATE.pattern}|\d+ ?(?:년도?|월|일)|{YEAR}{MONTH}(?:_[a-z_])?|{YEAR}[-._ ]+(?:{MONTH}|q?[1-9])"
    rf"|{MONTH}[-._ ]{YEAR}|{YEAR})(?!\d)"
)
CAMERA_FOLDER = re.compile(r"[1-9]\d\d(?:[A-Z_][A-Z\d_]{4}|(?i:media|apple|canon|andro|gopro))|EOS_DIGITAL|NO NAME")
YEAR_AS_A_WORD = re.compile(rf"(?<![^ (]){YEAR}(?:(?![^ )])|[년年])")
FROM_AN_APP = re.compile(r"whatsapp|kakaotalk|telegram|chat ?export|google|takeout|icloud|카카오톡")
COPY_NUMBER = re.compile(r" ?\(\d+\)$")
NUMBERED_CAT = re.compile(r"(?:cat|kitten|stray|고양이|길고양이|길냥이|새끼|아기)[\W_]*\d+")
SEVERAL_CATS = re.compile(r".*(?:[\W_](?:cats|kittens|strays|colony|i?phone|camera)|고양이들|냥이들|급식소)")


def kind_of(name: str) -> Kind:
    key = COPY_NUMBER.sub("", name_key(name)) or name_key(name)
    if not key or is_placeholder(key) or CAMERA_FOLDER.fullmatch(name):
        return Kind.UNSORTED
    if WHOLE_DATE.match(key):  # also with words after it, which name an outing as often as a cat
        return Kind.DATE
    undated = DATE.sub(" ", key)
    words = set(WORD.findall(undated))
    if NUMBERED_CAT.fullmatch(key):
        return Kind.NAME
    if FROM_AN_APP.search(key):
        return Kind.DEVICE
    if not words <= KNOWN_WORDS:
        if YEAR_AS_A_WORD.search(key):  # "Fotos de 2024", in any language
            return Kind.DATE
        return Kind.GROUP if SEVERAL_CATS.fullmatch(key) else Kind.NAME
    kind = next((kind for kind, known in WORDS.items() if words & known), Kind.NAME)
    has_number = any(letter.isdigit() for letter in undated)
    if kind is Kind.NAME and has_number:  # 007, or the tag 2024-017
        return kind
    if undated != key and kind not in (Kind.UNSORTED, Kind.DEVICE):
        return Kind.DATE
    return kind

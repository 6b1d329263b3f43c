"""Mark a picture as one folder's own, so that it may be redrawn where other files may not."""

import hashlib
import io
from pathlib import Path

from PIL import Image, PngImagePlugin

_LOOP_FOR_EVER = b"NETSCAPE2.0\x03\x01\0\0\0"
"""The end of the block that comes just before the frames of our GIFs."""


def stamped(picture: bytes, source: Path) -> bytes:
    """A PNG or a GIF, with a comment that fits only these pixels from this `source`."""
    with Image.open(io.BytesIO(picture)) as image, io.BytesIO() as file:
        stamp = _stamp(image, source)
        if image.format == "GIF":  # Pillow would work out every frame's palette again
            comment = b"!\xfe%c%s\0" % (len(stamp), stamp.encode())
            return picture.replace(_LOOP_FOR_EVER, _LOOP_FOR_EVER + comment, 1)
        text = PngImagePlugin.PngInfo()
        text.add_text("comment", stamp)
        image.save(file, "PNG", pnginfo=text, dpi=image.info.get("dpi"))
        return file.getvalue()


def is_stamped(path: Path, source: Path) -> bool:
    """Whether the file at `path` is a picture of `source` that nobody has edited."""
    try:
        with Image.open(path, formats=("PNG", "GIF")) as image:
            if not (comment := image.info.get("comment")):
                return False
            return comment in (stamp := _stamp(image, source), stamp.encode())
    except (OSError, Image.DecompressionBombError):
        return False


def _stamp(image: Image.Image, source: Path) -> str:
    content = bytes(source.resolve()) + image.convert("RGB").tobytes()
    return f"hrl-games {hashlib.sha256(content).hexdigest()[:32]}"

"""Mark a picture as one folder's own, so that it may be redrawn where other files may not."""

import hashlib
import io
from pathlib import Path

from PIL import Image, PngImagePlugin


def stamped(picture: bytes, source: Path) -> bytes:
    """A PNG or a GIF, with a comment that fits only these pixels from this `source`."""
    with Image.open(io.BytesIO(picture)) as image, io.BytesIO() as file:
        text = PngImagePlugin.PngInfo()
        text.add_text("comment", stamp := _stamp(image, source))
        dpi = image.info.get("dpi")
        image.save(file, image.format, save_all=dpi is None, comment=stamp, pnginfo=text, dpi=dpi)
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

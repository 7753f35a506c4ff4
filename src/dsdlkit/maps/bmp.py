"""BMP through Pillow, corrected for palettes that happen to be grey."""

from PIL.BmpImagePlugin import BIT2MODE, BmpImageFile
from PIL.ImagePalette import raw as raw_palette

_OS2_HEADER = 12


class BmpImage(BmpImageFile):
    """Pillow drops a grey palette and with it the depth, so it misreads such a file's rows."""

    def _open(self) -> None:
        super()._open()
        assert self.fp is not None
        self.fp.seek(0)
        header = self.fp.read(30)
        bits = header[24 if header[14] == _OS2_HEADER else 28]
        if (self.mode, bits) in (("1", 4), ("1", 8), ("L", 4)):
            greys = (0, 255) if self.mode == "1" else range(16)
            self._mode, layout = BIT2MODE[bits]
            self.palette = raw_palette("RGB", bytes(grey for grey in greys for _ in "RGB"))
            (tile,) = self.tile
            assert isinstance(tile.args, tuple)
            self.tile = [tile._replace(args=(layout, *tile.args[1:]))]

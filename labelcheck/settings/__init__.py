"""Settings: declared once in `options`, and layered from presets, a config file and flags in `layers`."""

from labelcheck.settings.options import Settings

__all__ = ["Settings"]

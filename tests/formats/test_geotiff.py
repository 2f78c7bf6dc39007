"""GeoTIFFs: their place on the map, their markers of missing data, and their orientation."""

import numpy as np
import pytest
import tifffile
from make import WIDTH, binary, dotted, found, pairs, photo, run, scan, stripes

from labelcheck.explain.answer import symptoms_in
from labelcheck.formats.picture import pillow_has

UTM = (34735, "H", 8, (1, 1, 0, 1, 3072, 0, 1, 32633), True)


def tile(path, pixels, east=0, *more):
    tags = [(33550, "d", 3, (10, 10, 0), True), (33922, "d", 6, (0, 0, 0, 5e5 + 10 * east, 5e6, 0), True), UTM, *more]
    path.parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(path, pixels, photometric="rgb" if pixels.ndim == 3 else None, extratags=tags)


def tiles(root, label=stripes):
    for index in range(4):
        tile(root / f"images/{index}.tif", photo(index), index * WIDTH)
        tile(root / f"masks/{index}.tif", label(index), index * WIDTH)
    return root


def test_a_copy_lies_where_its_original_does(data, tmp_path):
    rasterio = pytest.importorskip("rasterio")
    assert (
        run("fix", tiles(data, binary), "--classes", 2, "--map", "255=1", "--output", tmp_path / "out").returncode == 0
    )
    with rasterio.open(data / "masks/2.tif") as old, rasterio.open(tmp_path / "out/masks/2.tif") as new:
        assert (new.crs, new.transform) == (old.crs, old.transform) and new.crs.to_epsg() == 32633
        assert np.array_equal(new.read(1), binary(2) // 255)


@pytest.mark.parametrize(("east", "warnings"), [(0.5, set()), (WIDTH, {("geometry-mismatch", "masks/0.tif")})])
def test_a_label_that_lies_elsewhere(data, east, warnings):
    tile(tiles(data) / "masks/0.tif", stripes(0), east)
    assert found(scan(data), "warning") == warnings


@pytest.mark.parametrize("bands", [slice(None), 0])
@pytest.mark.parametrize(("marker", "is_named"), [(-9999, True), (0, False)])
def test_the_headers_marker_in_a_photo(data, bands, marker, is_named):
    pixels = dotted(photo(0).astype(np.int16)[..., bands], marker)
    tile(tiles(data) / "images/0.tif", pixels, 0, (42113, "s", 0, str(marker), True))
    assert (("nodata", "images/0.tif") in found(scan(data), "warning")) == is_named


def test_a_share_counts_every_band(data):
    pixels = photo(0).astype(np.float32)
    pixels[:20] = np.nan
    tile(tiles(data) / "images/0.tif", pixels)
    assert "NaN on 3,600 values (50%)" in scan(data).findings[0].message


def test_an_orientation_that_only_the_photo_has(data):
    tile(tiles(data) / "images/0.tif", photo(0), 0, (274, "H", 1, 3, True))
    assert found(scan(data), "warning") == {("exif-orientation", "images/0.tif")}


def test_explain_knows_what_gdal_says_of_a_cut_file(data):
    rasterio = pytest.importorskip("rasterio")
    path = tiles(data) / "images/0.tif"
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(rasterio.RasterioIOError) as raised, rasterio.open(path) as file:
        file.read()
    assert [symptom.name for symptom in symptoms_in(str(raised.value))] == ["damaged-file"]


@pytest.mark.skipif(not pillow_has("AVIF"), reason="this Pillow has no AVIF")
def test_avif_photos_are_read(data):
    path = pairs(data, images="images/{}.avif", count=3) / "images/1.avif"
    assert scan(data, strict=True).ok
    path.write_bytes(path.read_bytes()[:-200])
    assert found(scan(data)) == {("corrupt-file", "images/1.avif")}


def test_one_place_in_two_coordinate_systems(data):
    rasterio = pytest.importorskip("rasterio")
    with rasterio.open(tiles(data) / "masks/0.tif", "r+") as label:
        label.crs = "EPSG:32634"
    assert found(scan(data), "warning") == {("geometry-mismatch", "masks/0.tif")}


@pytest.mark.parametrize(("cut", "errors"), [(None, set()), (-900, {("corrupt-file", "images/1.tif")})])
def test_one_band_of_16_bits_that_is_stored_as_a_plane(data, cut, errors):
    path = tiles(data) / "images/1.tif"
    tifffile.imwrite(path, photo(1)[..., 0].astype(np.uint16), extratags=[(285, "H", 1, 2, True)])
    path.write_bytes(path.read_bytes().replace(b"\x1d\x01\x03\x00", b"\x1c\x01\x03\x00", 1)[:cut])  # 285 to 284.
    assert found(scan(data)) == errors


def test_an_image_that_lacks_a_band(data):
    for index, path in enumerate(sorted(tiles(data).glob("images/*"))):
        bands = np.repeat(photo(index), 3, axis=2)[..., : 8 if index == 1 else 9]
        tifffile.imwrite(path, bands, photometric="minisblack", planarconfig="contig")
    assert found(scan(data), "warning") == {("mixed-image-mode", "images/1.tif")}

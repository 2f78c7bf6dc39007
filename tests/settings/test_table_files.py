"""Colour tables and id maps: the built-in ones, and files as people save them."""

from pathlib import Path

import pytest
from make import put

from labelcheck import LabelcheckError
from labelcheck.settings.table_files import load_colors, load_map, parse_class_names, parse_colors, parse_map
from labelcheck.settings.table_rows import rows_of
from labelcheck.settings.tables import COLORS, MAPS


@pytest.mark.parametrize(
    "content",
    [
        "# label:color_rgb:parts:actions\nvoid:0,0,0::\ncafé, bar:250,50,83::\n",
        "\ufeffname;r;g;b\r\nvoid;0;0;0\r\ncafé;250;50;83\r\n",
        'void,0,0,0\n"a, b",250,50,83',
        "0 0 0\tvoid\n250 50 83\ttool\n",
        "b,g,r,id\n83,50,250,1\n0,0,0,0\n",
        "1,#FA3253\n0,#000000\n",
        '{"void": [0, 0, 0], "tool": [250, 50, 83]}',
        '{"fa3253": 1, "000000": 0}',
        'The table:\n```json\n{"void": [0, 0, 0], "tool": [250, 50, 83]}\n```\n',
        '// colours\n{"void": [0, 0, 0], "tool": [250, 50, 83]}',
        "void,(0,0,0)\ntool,(250,50,83)",
        "r,g,b,a\n0,0,0,255\n250,50,83,255",
    ],
)
def test_colour_tables_as_people_save_them(content):
    assert load_colors(str(put(Path("table"), content)), Path()).ids == {0: 0, 0xFA3253: 1}


@pytest.mark.parametrize(
    "content",
    [
        "Ids\nto;from\n0;7\n255;-1",
        "7.0e+00 0.0\n-1.0 2.55e+02",
        "7 0\n-1 255",
        '{"7": 0, "-1": 255}',
        "[[7,0],[-1,255]]",
    ],
)
def test_id_maps_as_people_save_them(content):
    assert load_map(str(put(Path("table"), content)), Path()).ids == {7: 0, -1: 255}


@pytest.mark.parametrize(
    ("load", "content", "words"),
    [
        (load_colors, "a,0,0,0\nb,0,300,0", "line 2: expected a colour"),
        (load_colors, "a,1,2,3\nb,1,2,3", "line 2: colour #010203 is given twice"),
        (load_colors, "a:0,x,0::\nb:1,2,3::", "line 1: expected a colour"),
        (load_colors, "a,1,2,3\nb,4,5,6\nTotal,5,7,9", "line 3"),
        (load_colors, "0,0,0,0\n250,50,83,1", "header"),
        (load_colors, "0,0,0,255\n250,50,83,255", "header"),
        (load_colors, 'x = {"a": [0, 0, 0], "b": [9, 8, 7]}', "line 1"),
        (load_map, '{"7": 0, "7": 1}', "twice"),
        (load_map, "1.000;2", "line 1"),
        (load_colors, "", "holds no entries"),
        (load_map, "1,2\n3,x", "line 2: expected two whole numbers"),
        (load_map, '{"1": ', "not valid JSON"),
    ],
)
def test_a_bad_table_names_the_line(load, content, words):
    with pytest.raises(LabelcheckError, match=words):
        load(str(put(Path("table"), content)), Path())


def test_built_in_tables():
    assert [COLORS["voc"].ids[color] for color in (0x800000, 0xC08080, 0xE0E0C0)] == [1, 15, 255]
    assert [MAPS["cityscapes"].ids[value] for value in (0, 7, 26, 33)] == [255, 0, 13, 18]
    assert [MAPS["coco-stuff"].ids[value] for value in (10, 12, 181)] == [10, 11, 170]


@pytest.mark.parametrize(
    "text",
    [
        *(f"name,{heading},r,g,b\nwater,2,0,0,255\nfire,1,255,0,0" for heading in ("label", "category_id", "trainId")),
        "name,id,trainId,r,g,b\nwater,7,2,0,0,255\nfire,8,1,255,0,0",
        "name,id,bgr\nwater,2,255 0 0\nfire,1,0 0 255",
        'name,id,color (BGR)\nwater,2,"(255, 0, 0)"\nfire,1,"(0, 0, 255)"',
        "# name id b g r\nwater 2 255 0 0\nfire 1 0 0 255",
        ",name,class,hex\n0,water,2,#0000ff\n1,fire,1,#ff0000",
        '[{"name": "water", "category_id": 2, "color": [0, 0, 255]}, '
        '{"color": [255, 0, 0], "category_id": 1, "name": "fire"}]',
        '{"water": {"id": 2, "bgr": [255, 0, 0]}, "fire": {"id": 1, "bgr": [0, 0, 255]}}',
    ],
)
def test_every_column_is_read_by_its_heading(text):
    table = parse_colors(rows_of(text.encode(), "t"), "t")
    assert (table.ids, table.names) == ({0x0000FF: 2, 0xFF0000: 1}, {2: "water", 1: "fire"})
    assert ("`id` is not used" in table.remark) == ("id,trainId" in text)


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (parse_colors, "name,id,label,r,g,b\nwater,7,2,0,0,255\nfire,8,1,255,0,0"),
        (parse_colors, "name,count,r,g,b\nwater,700,0,0,255\nfire,80,255,0,0"),
        (parse_map, "id,class\n7,0\n8,1"),
    ],
)
def test_columns_that_could_mean_two_things_are_refused(parse, text):
    with pytest.raises(LabelcheckError, match="which"):
        parse(rows_of(text.encode(), "t"), "t")


@pytest.mark.parametrize(
    "text", ["class_id,pixel_value\n0,7\n1,8", "id,gray\n0,7\n1,8", '[{"to": 0, "from": 7}, {"from": 8, "to": 1}]']
)
def test_a_map_is_never_applied_backwards(text):
    assert parse_map(rows_of(text.encode(), "t"), "t").ids == {7: 0, 8: 1}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("# made by hand\ncat\n\ndog\n", ["cat", "dog"]),
        ("wall\ndoor\nfacade\n", ["wall", "door", "facade"]),
        ("class 1\nclass 2\n", ["class 1", "class 2"]),
        ("#\n,\n7\n", ["#", ",", "7"]),
        ("Ü_\nÄ_ÄÜ\n", ["Ü_", "Ä_ÄÜ"]),
    ],
)
def test_plain_lists_of_classes(text, names):
    assert parse_class_names(text.encode(), "classes.txt") == dict(enumerate(names))


def test_an_empty_name_shifts_no_column():
    assert parse_colors(rows_of(b"name,r,g,b,id\n,0,0,255,2\nfire,255,0,0,1", "t"), "t").ids == {
        0x0000FF: 2,
        0xFF0000: 1,
    }
    with pytest.raises(LabelcheckError, match="line up"):
        parse_colors(rows_of(b"title,r,g,b,id\n,0,0,255,2", "t"), "t")

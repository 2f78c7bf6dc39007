"""Small datasets of polygons and boxes, shaped as the labelling tools export them."""

import json

from make import HEIGHT, WIDTH, photo, put

TRIANGLE = "0.2 0.2 0.8 0.2 0.5 0.7"
BOX = "0.5 0.5 0.2 0.4"


def coco_document(names):
    """Each image has one annotation, whose id is 100 more than the image's place."""
    outline = {"segmentation": [[10, 5, 40, 5, 40, 25, 10, 25]], "bbox": [10, 5, 30, 20], "area": 600, "iscrowd": 0}
    return {
        "images": [{"id": i, "file_name": name, "width": WIDTH, "height": HEIGHT} for i, name in enumerate(names)],
        "annotations": [{"id": 100 + i, "image_id": i, "category_id": 1, **outline} for i in range(len(names))],
        "categories": [{"id": 1, "name": "cat"}, {"id": 3, "name": "dog"}],
    }


def coco(root, change=None, count=5, images="images", file="annotations/train.json", stored="{}.jpg", first=0):
    document = coco_document([stored.format(i) for i in range(count)])
    for index in range(count):
        put(root / images / f"{index}.jpg", photo(first + index))
    if change:
        change(document)
    put(root / file, json.dumps(document, indent=1))
    return root


def annotation(**fields):
    """Changes annotation 102, of image 2."""
    return lambda document: document["annotations"][2].update(fields)


def every(key, **fields):
    return lambda document: [entry.update(fields) for entry in document[key]]


def yolo(root, text=None, row=TRIANGLE, description="train: images/train\nval: images/val\nnames: [cat, dog]\n"):
    """`text` is the content of labels/train/2.txt."""
    if description:
        put(root / "data.yaml", description)
    for index, split in enumerate(["train"] * 4 + ["val"] * 2):
        put(root / f"images/{split}/{index}.jpg", photo(index))
        put(root / f"labels/{split}/{index}.txt", text if index == 2 and text is not None else f"{index % 2} {row}\n")
    return root


def voc_text(name="0.jpg", box=(10, 5, 40, 25), size=(WIDTH, HEIGHT), label="cat"):
    sides = "".join(f"<{tag}>{side}</{tag}>" for tag, side in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True))
    frame = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>" if size else ""
    body = f"<object>\n<name>{label}</name><bndbox>{sides}</bndbox></object>"
    return f"<annotation>\n<filename>{name}</filename>{frame}\n{body}\n</annotation>"


def voc(root, text=None, labels="Annotations"):
    """`text` is the content of 2.xml."""
    for index in range(4):
        put(root / f"JPEGImages/{index}.jpg", photo(index))
        put(root / labels / f"{index}.xml", text if index == 2 and text is not None else voc_text(f"{index}.jpg"))
    return root


def labelme_text(name="0.jpg", kind="polygon", points=((10, 5), (40, 5), (40, 25)), **fields):
    shapes = [{"label": "cat", "points": points, "shape_type": kind}]
    document = {"shapes": shapes, "imagePath": name, "imageData": None, "imageHeight": HEIGHT, "imageWidth": WIDTH}
    return json.dumps(document | fields, indent=1)


def labelme(root, text=None):
    """`text` is the content of 2.json."""
    for index in range(4):
        put(root / f"{index}.jpg", photo(index))
        put(root / f"{index}.json", text if index == 2 and text is not None else labelme_text(f"{index}.jpg"))
    return root


def cvat_text(names, shape=None):
    """The second image gets `shape`."""
    images = "".join(
        f'<image id="{index}" name="{name}" width="{WIDTH}" height="{HEIGHT}">\n'
        + (shape if shape and index == 1 else f'<polygon label="cat" points="{10 + index},5;40,5;40,25"/>')
        + "\n</image>\n"
        for index, name in enumerate(names)
    )
    labels = "<labels><label><name>cat</name></label></labels>"
    return f"<annotations>\n<version>1.1</version><meta><job>{labels}</job></meta>\n{images}</annotations>\n"

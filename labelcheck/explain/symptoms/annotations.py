"""Errors that come from polygons and boxes: COCO files, YOLO rows and VOC tags."""

from labelcheck.explain.symptom import Scan, Symptom

SYMPTOMS = (
    Symptom(
        "repeated-ids",
        "Two annotations of a COCO file have the same id. This often follows a merge of two files.",
        patterns=(r"Annotation ids in [^\n]{0,300}\sare\s+not\s+unique",),
        scans=(Scan("", {"duplicate-id": "the entries that share an id"}),),
    ),
    Symptom(
        "coco-key",
        "A COCO file lacks a key that the loader reads.",
        patterns=(r"KeyError: ['\"](?:categories|annotations|category_id|iscrowd|bbox|segmentation|file_name)['\"]",),
        scans=(Scan("", {"malformed-annotation": "the file or the entry that lacks the key"}),),
        elsewhere=("the config names a file of another format", "a transform drops the key"),
    ),
    Symptom(
        "short-polygon",
        "A polygon has fewer than three points, or an odd count of numbers.",
        ("Argument 'bb' has incorrect type", "Cannot create a polygon from"),
        scans=(Scan("", {"invalid-polygon": "the entry with that polygon"}),),
    ),
    Symptom(
        "yolo-coordinates",
        "A YOLO row has a number that is not between 0 and 1.",
        ("non-normalized or out of bounds", "negative label", "negative class labels or coordinate"),
        scans=(
            Scan(
                "",
                {
                    "outside-image": "coordinates in pixels, or a shape far outside its image",
                    "invalid-box": "a negative width or height",
                    "class-out-of-range": "a negative class id",
                },
            ),
        ),
        elsewhere=("the labels were mended, and the trainer reads an old labels.cache: delete it",),
    ),
    Symptom(
        "yolo-class",
        "A YOLO row has a class id past the names in data.yaml. Ids count from 0.",
        ("Label class # exceeds nc", "exceeds dataset class count"),
        scans=(Scan("", {"class-out-of-range": "ids that count from 1, or a stray id"}),),
        elsewhere=("data.yaml names too few classes", "the trainer reads an old labels.cache: delete it"),
    ),
    Symptom(
        "yolo-columns",
        "A YOLO row has the wrong number of columns, or boxes and polygons are mixed.",
        ("labels require # columns", "Box and segment counts should be equal"),
        scans=(Scan("", {"malformed-annotation": "a row with the wrong columns, or a box among polygons"}),),
        elsewhere=("the labels are for another task, such as pose", "the trainer reads an old labels.cache: delete it"),
    ),
    Symptom(
        "empty-box",
        "A box has no width or no height, or its corners are in the wrong order.",
        ("should have positive height and width", "x_max is less than or equal to x_min"),
        patterns=(r"boxes\d?\[:, ?2:?\] >= boxes\d?\[:, ?(?:0|:2)\]", r"y_max is less than or equal to y_min"),
        scans=(Scan("", {"invalid-box": "an empty or reversed box"}),),
        elsewhere=(
            "the loader passes x, y, width, height where corners are expected",
            "a crop leaves nothing of a box",
            "the predictions are NaN",
        ),
    ),
    Symptom(
        "absent-tag",
        "An XML file lacks a tag that the loader reads, such as VOC's <name> or <xmin>.",
        ("'NoneType' object has no attribute 'text'",),
        (r"KeyError: ['\"](?:bndbox|xmin|ymin|xmax|ymax|difficult)['\"]",),
        scans=(
            Scan(
                "",
                {
                    "malformed-annotation": "a VOC object without its name or a side of its box",
                    "odd-label": "a tag that only a few files lack",
                },
            ),
        ),
        elsewhere=("the loader reads a tag that no file has, such as <difficult>",),
    ),
    Symptom(
        "unparsed-annotation",
        "An annotation file does not parse, or labelme refuses it.",
        (
            "ElementTree.ParseError",
            "lxml.etree.XMLSyntaxError",
            "LabelFileReadError",
            "LabelFileError",
            "Unexpected UTF-8 BOM",
        ),
        scans=(
            Scan("", {"malformed-annotation": "a file that is cut or broken", "trainer-refuses": "what labelme needs"}),
        ),
    ),
    Symptom(
        "unfound-labels",
        "Ultralytics finds no label for the images, and trains them as background.",
        ("No labels found in",),
        (r"\b0 images, [1-9]\d* backgrounds",),
        (Scan("", {"missing-label": "labels that lie elsewhere than in `labels`, beside `images`"}),),
        ("the trainer reads an old labels.cache: delete it",),
    ),
    Symptom(
        "yolo-description",
        "Ultralytics cannot use data.yaml, or does not find what it names.",
        (
            "images not found, missing path",
            "No images found in",
            "are required in all data YAMLs",
            "length must be equal to kpt_shape",
        ),
        (r"'names' length \d+ and 'nc", r"Error loading data from"),
        (
            Scan(
                "",
                {
                    "malformed-annotation": "a wrong key",
                    "trainer-refuses": "a path from another machine",
                    "missing-image": "an absent split",
                },
            ),
        ),
    ),
    Symptom(
        "box-past-edge",
        "Albumentations got a box that reaches past its image, if only by rounding.",
        ("for bbox * to be in the range",),
        (r"Expected [xy]_m(?:in|ax) for bbox",),
        (Scan("", {"outside-image": "a box that is over a pixel outside"}),),
        ("BboxParams lacks clip=True", "BboxParams names another format than the boxes have"),
    ),
    Symptom(
        "no-boxes",
        "An image has no box, and the loader gives its target another shape than (0, 4).",
        ("Expected target boxes to be a tensor of shape", "No ground-truth boxes available"),
        scans=(Scan("", {"trainer-refuses": "objects that the trainer drops"}),),
        elsewhere=("the image is background, and the loader lacks .reshape(-1, 4)", "a crop leaves no box"),
    ),
    Symptom(
        "no-precision",
        "The average precision is 0, so no detection counts as right.",
        patterns=(
            r"Average Precision[^\n]*area= *all[^\n]*= 0\.000",
            r"\b(?:bbox_|segm_)?m?AP(?:50)?(?: is|:| ?=)(?: always)? *0(?:\.0+)?(?![.\d])",
        ),
        scans=(
            Scan(
                "",
                {
                    "inconsistent-classes": "categories with other ids, or in another order, than in the training file",
                    "duplicate-id": "annotations that share an id",
                    "box-mismatch": "boxes that are stored as two corners",
                },
            ),
        ),
        elsewhere=("the model has trained too little", "the predictions are not scaled back to the image's size"),
        kind="sign",
    ),
)

"""From a training error to its likely causes."""

import pytest
from make import FOUR, pairs, put, run

import labelcheck
from labelcheck.explain.answer import UNKNOWN, explain, symptoms_in

LATE = "\nRuntimeError: CUDA error: device-side assert triggered"
PROFILE = "libpng warning: iCCP: known incorrect sRGB profile"
KNOWN = [
    ("id-out-of-range", "Assertion `index out of bounds: 0 <= tmp8 < 19` failed." + LATE),
    ("index-out-of-range", "IndexError: index 255 is out of bounds for axis 0 with size 21"),
    ("damaged-file", "ERROR 1: a.tif, band 1: IReadBlock failed at X offset 0, Y offset 8"),
    ("damaged-file", "imagecodecs._imcd.ImcdError: imcd_lzw_decode returned IMCD_LZW_CORRUPT"),
    ("no-boxes", "Expected target boxes to be a tensor of shape [N, 4], got torch.Size([0])."),
    ("no-precision", "coco/bbox_mAP: 0.0000  coco/bbox_mAP_50: 0.0000"),
    ("unfound-labels", "Scanning labels... 0 images, 7 backgrounds, 0 corrupt"),
    ("unseen-class", "Pseudo dice [0.91, 0.0, 0.85]"),
    ("unseen-class", "the Dice of class 2 is always 0"),
    ("unseen-class", "|  rider  |  0.0  |  0.0  |"),
    ("id-out-of-range", "Assertion `t &gt;= 0 &amp;&amp; t &lt; n_classes` failed."),
    ("id-out-of-range", "Assertion `t >= 0 && t < n_cl\nasses` failed." + LATE),
    ("id-out-of-range", "loss: nan\nCorrupt JPEG data\nIndexError: Target \x1b[1m21\x1b[0m is out of bounds."),
    ("id-out-of-range", "Received a label value of 255 which is outside the valid range of [0, 3)."),
    ("id-out-of-range", "ValueError: Target 9 is out of upper bound."),
    ("nan-loss", "InvalidArgumentError: Loss is inf or nan. : Tensor had NaN values"),
    ("undeclared-id", "Error: Unexpected labels found in file labelsTr/a.nii.gz."),
    ("index-out-of-range", 'Assertion `idx_dim >= 0 && idx_dim < index_size && "index out of bounds"` failed.'),
    ("prediction-out-of-range", "Assertlon `input_va1 >= zer0 && input_val <= 0ne` failed." + LATE),
    ("target-out-of-range", "Assertion `target_va1 >= zero && target_val <= one` failed."),
    ("gpu-fault", LATE),
    ("gpu-fault", "OSError: (External) Cuda error(719), unspecified launch failure."),
    ("negative-loss", "epoch 3 loss: -12.5"),
    ("negative-loss", "train: 40/40 [dice_loss - -3.2, iou_score - 4.1]"),
    ("negative-loss", "why is my IoU greater than 1?"),
    ("unseen-class", "| crack | 0.0 | nan |"),
    ("nan-loss", "step 40, loss=nan"),
    ("nan-loss", "ValueError: the loss becomes NaN"),
    ("target-axes", "ValueError: size shape must match input shape. Input is 2D, size is 3"),
    ("label-size", "ValueError: Height and Width of image, mask or masks should be equal."),
    ("geometry", "Warning: Origin mismatch between segmentation and corresponding images."),
    ("sheared-volume", "ITK ERROR: ITK only supports orthonormal direction cosines."),
    ("no-pairs", "ValueError: need at least one array to concatenate"),
    ("absent-file", "FileNotFoundError: [Errno 2] No such file or directory: 'D:\\\\my set\\\\ann_dir\\\\7.png'"),
    ("nnunet-files", "AssertionError: some image files are missing for case liver_3."),
    ("damaged-file", "OSError: image file is truncated (12 bytes not processed)"),
    ("damaged-jpeg", "Premature end of JPEG file"),
    ("disguised-file", "SyntaxError: not a PNG file"),
    ("nothing-read", "error: (-215:Assertion failed) !_src.empty() in function 'cvtColor'"),
    ("damaged-png", "libpng error: IDAT: CRC error"),
    ("pillow-limit", "ValueError: Decompressed Data Too Large"),
    ("color-profile", PROFILE),
    ("repeated-ids", "AssertionError: Annotation ids in 'data/my set/annotations/train.json' are not unique!"),
    ("coco-key", "KeyError: 'categories'"),
    ("short-polygon", "TypeError: Argument 'bb' has incorrect type (expected numpy.ndarray, got list)"),
    ("short-polygon", "ValueError: Cannot create a polygon from 4 coordinates."),
    ("yolo-coordinates", "7.jpg: ignoring corrupt image/label: non-normalized or out of bounds coordinates [1.2]"),
    ("yolo-coordinates", "7.jpg: ignoring corrupt image/label: negative label values [-0.2]"),
    ("yolo-coordinates", "AssertionError: negative labels"),
    ("yolo-class", "AssertionError: Label class 3 exceeds nc=3 in data.yaml. Possible class labels are 0-2"),
    ("yolo-class", "ignoring corrupt image/label: Label class 2 exceeds dataset class count 2."),
    ("yolo-columns", "ignoring corrupt image/label: labels require 5 columns, 6 columns detected"),
    ("yolo-columns", "WARNING Box and segment counts should be equal, but got len(segments) = 4, len(boxes) = 9."),
    ("empty-box", "AssertionError: All bounding boxes should have positive height and width. Found invalid box"),
    ("empty-box", "    assert (boxes1[:, 2:] >= boxes1[:, :2]).all()\nAssertionError"),
    ("empty-box", "    assert (boxes[:, 2] >= boxes[:, 0]).all()\nAssertionError"),
    ("absent-tag", "AttributeError: 'NoneType' object has no attribute 'text'"),
]


@pytest.mark.parametrize(("name", "message"), KNOWN)
def test_a_known_message_has_one_answer(name, message):
    assert [symptom.name for symptom in symptoms_in(message)] == [name]
    assert UNKNOWN not in explain(message)


@pytest.mark.parametrize(
    "message",
    [
        "AttributeError: 'NoneType' object has no attribute 'state_dict'",
        "ModuleNotFoundError: No module named 'torch'",
        "FileNotFoundError: [Errno 2] No such file or directory: 'segmentation/weights/best.pth'",
        "FileNotFoundError: [Errno 2] No such file or directory: 'plots/curve.png'",
        "IndexError: index 3 is out of bounds for axis 0 with size 3",
        "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 20.00 MiB",
        "expected input[2, 64, 8, 8] to have 128 channels, but got 64 channels instead",
        "dice_loss - 0.31, iou_score - 0.72",
        "the IoU is 0.78",
        "Pseudo dice [0.91, 0.05, 10.0]",
        "bbox_mAP: 0.012",
        "best loss: nanodet 0.4",
        "d_loss: -0.8 g_loss: -1.2",
        "the loss uses hard negative mining",
    ],
)
def test_another_message_gets_no_guess(message):
    assert symptoms_in(message) == [] and explain(message).startswith(UNKNOWN)


def test_a_warning_does_not_explain_an_unknown_crash():
    assert explain(f"{PROFILE}\nKeyError: 'lr'").startswith(UNKNOWN)


@pytest.mark.parametrize(("value", "word"), [(255, "void"), (38, "palette"), (191, "interpolation")])
def test_the_value_is_a_hint(value, word):
    assert word in explain(f"IndexError: Target {value} is out of bounds.").split("\n\n")[0]


@pytest.mark.parametrize(
    ("text", "rule"), [("empty-mask", "empty-mask"), ("Target 9 is out of bounds", "class-out-of")]
)
def test_the_command_reads_stdin(text, rule):
    done = run("explain", "-", input=text)
    assert done.returncode == 0 and rule in done.stdout


@pytest.mark.parametrize("format", ["text", "json", "github"])
def test_it_knows_its_own_report(data, format):
    put(pairs(data) / "masks/1.png", b"")
    assert explain(run("scan", data, *FOUR, "--format", format).stdout) == explain("corrupt-file")


@pytest.mark.parametrize(
    ("loss", "prediction", "target", "name"),
    [
        ("CrossEntropyLoss", [[0.0, 1.0]], [7], "id-out-of-range"),
        ("BCELoss", [0.5], [255.0], "target-out-of-range"),
        ("BCELoss", [1.5], [1.0], "prediction-out-of-range"),
    ],
)
def test_it_knows_what_guard_raises(loss, prediction, target, name):
    torch = pytest.importorskip("torch")
    with pytest.raises(labelcheck.LabelcheckError) as raised:
        labelcheck.guard(getattr(torch.nn, loss)())(torch.tensor(prediction), torch.tensor(target))
    assert [symptom.name for symptom in symptoms_in(str(raised.value))] == [name]

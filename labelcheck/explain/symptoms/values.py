"""Errors and odd scores that come from the values in a label."""

from labelcheck.explain.symptom import IDS, NNUNET, Scan, Symptom

_RANGE = {
    "class-out-of-range": "a stray id, raw dataset ids, or a palette file read as grey",
    "unmapped-ignore": "a void value that the loss is not told to ignore, or masks of 0 and 255",
    "interpolated-label": "labels that were saved after a smooth resize",
}
_CLASS_COUNT = "the model's class count is too small"
_ONE_HOT_FIRST = "the loss one-hots before it masks the ignored pixels"
_FP16 = "fp16 overflow, which no scan can see"
_BLANK = {"empty-mask": "an all-zero mask", "full-mask": "an all-white mask"}
_UNDIVIDED = Scan(
    "--task binary --scale 1",
    {"value-out-of-range": "masks of 0 and 255, which reach the loss as they are"},
    "If your loader does not scale the masks",
)
_DIVIDED = Scan(
    "--task binary",
    {"value-out-of-range": "a 16-bit mask", "non-finite": "NaN in a mask"},
    "If it divides them by 255",
)
_IS = r"['\"]?(?: (?:value|is|was|becomes?|became|goes|gets?|turns?|to|always|still))*"
_EQUALS = r"['\"]?(?: ?[:=]| -(?= )) *(?:tensor\()?"

SYMPTOMS = (
    Symptom(
        "id-out-of-range",
        "A label holds an id outside 0..N-1 that the loss does not ignore.",
        (
            "t >= 0 && t < n_classes",
            "cur_target >= 0 && cur_target < n_classes",
            "Target # is out of bounds",
            "Received a label value of",
            "labels out of bound",
            "label expected >= 0 and <",
            "The value of label[#] expected >= 0",
            "Target # is out of upper bound",
            "Target # is out of lower bound",
            "label should not out of bound",
            "Unexpected label #",
            "label value should >= 0",
            "Detected more unique values in `target` than",
            "index out of bounds: 0 <= tmp# <",
            "are not dataset class ids",
        ),
        (r"the target holds [^;]{1,80}; valid ids", r"\bids? \S+ on [\d,]+ pixels?.{0,60}valid ids"),
        scans=(Scan(IDS, _RANGE),),
        elsewhere=(_CLASS_COUNT, "ignore_index is not set", "padding or rotation fills in a value that is no class"),
    ),
    Symptom(
        "undeclared-id",
        "A label holds an id that nnU-Net's dataset.json does not declare.",
        ("Unexpected labels found", "Found unexpected labels in"),
        scans=(Scan(NNUNET, {"class-out-of-range": "a stray id"}),),
        elsewhere=("dataset.json lacks a class",),
    ),
    Symptom(
        "index-out-of-range",
        "An index is past the end of a tensor. If that happened in the loss or a metric, the index is a class id. "
        "Neither gather nor scatter has an ignore value: leave out --ignore unless your code masks it first.",
        (
            "idx_dim >= 0 && idx_dim < index_size",
            "index >= -sizes[i]",
            "-sizes[i] <= index",
            "scatter gather kernel index",
            "indexValue >= 0 && indexValue <",
            "index # is out of bounds for dimension # with size",
            "index 255 is out of bounds for axis # with size",
        ),
        scans=(Scan(IDS, _RANGE),),
        elsewhere=(_ONE_HOT_FIRST, "the class weights have the wrong length", "any other wrong index in the code"),
    ),
    Symptom(
        "one-hot",
        "one_hot got an id outside 0..N-1. It has no ignore value, so scan without --ignore.",
        ("Class values must be smaller than num_classes", "Class values must be non-negative"),
        scans=(Scan("--classes N", _RANGE),),
        elsewhere=(_ONE_HOT_FIRST, _CLASS_COUNT),
    ),
    Symptom(
        "target-out-of-range",
        "A target of binary cross-entropy is NaN, or outside [0,1].",
        ("target_val >= zero", "all elements of target should be between 0 and 1"),
        (r"the target holds [^;]{1,80}; (?!valid ids)",),
        scans=(
            Scan("--task saliency", _BLANK, "If your loader uses min-max scaling, a mask of one value gives 0/0"),
            _DIVIDED,
            _UNDIVIDED,
        ),
        elsewhere=("the loader writes its own ignore marker into the target", "a cubic resize overshoots"),
    ),
    Symptom(
        "prediction-out-of-range",
        "This is about the prediction, not the label: the network's output is NaN, or outside [0,1]. Data can cause "
        "that only indirectly, through a NaN or infinite loss in an earlier step.",
        ("input_val >= zero", "input >= 0. && input <= 1.", "all elements of input should be between 0 and 1"),
        (r"the prediction holds [^;]{1,80};",),
        scans=(
            Scan(
                "--task saliency",
                {
                    "empty-mask": "an all-zero mask, where the loss divides by its sum",
                    "full-mask": "an all-white mask, where the loader uses min-max scaling",
                    "corrupt-file": "a label that OpenCV returns as None, and the loader turns into NaN",
                    "non-finite": "NaN in an image or a label",
                },
                "If you train on masks",
            ),
            Scan("", {"invalid-box": "a negative or NaN size"}, "If you train on 3D boxes, DATA is the info pickle"),
        ),
        elsewhere=(_FP16, "divergence from a high learning rate", "no sigmoid before the loss"),
    ),
    Symptom(
        "target-type",
        "A tensor is not of type Long. If it is the label, the loader is at fault, and not the files.",
        (
            "expected target dtype to be Long",
            "expected scalar type Long but found",
            "Expected object of scalar type Long but got",
            "one_hot is only applicable to index tensor",
            "nll_loss * not implemented for 'Float'",
            "nll_loss * not implemented for 'Int'",
        ),
        elsewhere=(
            "the label lacks .long()",
            "ToTensor() made it a float and divided the ids by 255, so .long() alone would give zeros",
            "(in both cases, use torch.from_numpy(np.array(label)).long())",
        ),
    ),
    Symptom(
        "gpu-fault",
        "Something failed on the GPU, perhaps some steps earlier. A line with `Assertion` further up says what: paste "
        "that too, or run again with CUDA_LAUNCH_BLOCKING=1. One batch on the CPU gives a clearer message.",
        (
            "device-side assert triggered",
            "illegal memory access",
            "Cuda error(719)",
            "unspecified launch failure",
            "Unable to find a valid cuDNN algorithm",
        ),
        scans=(
            Scan(IDS, {**_RANGE, "lossy-label": "masks saved as JPEG"}, "If your labels are class ids"),
            Scan("--task saliency", _BLANK, "If they are targets from 0 to 1"),
        ),
        elsewhere=("the predictions are NaN", _CLASS_COUNT, "the GPU is out of memory, or its driver is at fault"),
        kind="vague",
    ),
    Symptom(
        "negative-loss",
        "A negative cross-entropy or Dice loss, or an IoU outside [0,1], means targets above 1.",
        patterns=(
            r"negative (?:dice |bce |training )?loss\b",
            rf"loss{_IS} negative\b",
            rf"(?<![a-z])(?<!_[dg]_)(?<!\b[dg]_)(?<!policy_)(?<!actor_)(?<!entropy_)loss{_EQUALS}-\d",
            rf"(?:iou|dice)(?:_score|_coef+)?{_IS} (?:above|over|(?:greater|larger|more|bigger) than) 1(?![\d.%])",
        ),
        scans=(_UNDIVIDED, _DIVIDED),
        elsewhere=("a missing or doubled activation", "negative class weights", "a loss that is negative by design"),
        kind="sign",
    ),
    Symptom(
        "unseen-class",
        "A class may never occur in the labels that the metric sees.",
        patterns=(
            r"\b(?:acc|iou)(?: is|:|=)? *nan\b",
            r"\biou is (?:always )?(?:0(?:\.0+)?|zero)(?!\.?\d)",
            r"\| *(?:0\.0+|nan) *\| *(?:0\.0+|nan) *\|",
            r"\b(?:dice|iou)\w*(?: (?:score|of|for|one|class|\d+|is|stays|always|at))*[ :=]+0(?:\.0+)?(?![.\d])",
            r"\b(?:dice|iou)[\w ]{0,20}[ :=]*\[[^\]\n]*(?<![\d.])(?:0\.0*|nan)[,) \]]",
        ),
        scans=(
            Scan(
                IDS,
                {
                    "foreground-ignored": "the foreground is stored as the ignore value",
                    "absent-class": "a class in no label",
                },
            ),
        ),
        elsewhere=("reduce_zero_label is set the wrong way",),
        kind="sign",
    ),
    Symptom(
        "nan-loss",
        "The loss is NaN.",
        patterns=(
            rf"loss(?:{_IS} |{_EQUALS})nan\b",
            r"\bnan loss\b",
            r"returned nan values",
            r"loss (?:is|became) inf(?:inite)? or nan",
        ),
        scans=(
            Scan(
                IDS,
                {
                    "all-ignored": "a batch in which every pixel is ignored",
                    "non-finite": "NaN in an image or a label",
                    "nodata": "a marker such as -3.4e38 in an image",
                },
                "If your labels are class ids",
            ),
            Scan("--task saliency", _BLANK, "If they are targets from 0 to 1, with a Dice loss or min-max scaling"),
        ),
        elsewhere=("the learning rate is too high", _FP16),
        kind="sign",
    ),
)

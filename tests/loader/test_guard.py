import copy
import io
import random
from functools import partial

import pytest

import labelcheck
from labelcheck import LabelcheckError

torch = pytest.importorskip("torch")
nn, F = torch.nn, torch.nn.functional
NAN = float("nan")


def batch(value=None, shape=(2, 6, 8), classes=5):
    torch.manual_seed(0)
    logits, target = torch.randn(shape[0], classes, *shape[1:], requires_grad=True), torch.randint(classes, shape)
    if value is not None:
        target[(1, 4, 3, 2)[: len(shape)]] = value
    return logits, target


def refuses(criterion, *arguments, errors=LabelcheckError, **keywords):
    try:
        criterion(*arguments, **keywords)
    except errors:
        return True
    return False


class Heads(nn.Module):
    def __init__(self):
        super().__init__()
        self.entropy = nn.CrossEntropyLoss(ignore_index=255)

    def forward(self, outputs, target):
        return sum(self.entropy(output, target.squeeze(1).long()) for output in outputs.values())


@pytest.mark.parametrize("reduction", ["mean", "none"])
def test_the_loss_and_the_gradients_are_the_same(reduction):
    plain = nn.CrossEntropyLoss(torch.rand(5), ignore_index=255, reduction=reduction, label_smoothing=0.1)
    logits, target = batch(255)
    losses = [criterion(logits, target) for criterion in (plain, labelcheck.guard(plain))]
    assert torch.equal(*losses) and torch.equal(*(torch.autograd.grad(loss.sum(), logits)[0] for loss in losses))


@pytest.mark.parametrize(
    ("shape", "place"), [((2,), "item 1;"), ((2, 6, 8), "item 1, at x=3 y=4;"), ((2, 6, 8, 4), "x=2 y=3 z=4")]
)
def test_the_value_and_its_place_are_named(shape, place):
    with pytest.raises(LabelcheckError, match=f"37.*{place}"):
        labelcheck.guard(nn.CrossEntropyLoss())(*batch(37, shape))


def test_it_refuses_just_what_pytorch_refuses():
    chance = random.Random(0)
    for _ in range(300):
        if chance.random() < 0.5:
            plain = chance.choice([nn.CrossEntropyLoss, nn.NLLLoss])(ignore_index=chance.choice([-100, -1, 2, 255]))
            arguments = batch(chance.choice([-100, -1, 0, 4, 5, 255, 2**40]), chance.choice([(2,), (2, 6, 8)]))
        else:
            plain, arguments = nn.BCELoss(), (torch.rand(2, 1, 4, 4), torch.rand(2, 1, 4, 4))
            chance.choice(arguments)[1, 0, 2, 3] = chance.choice([0, 1, -1e-9, 1.0001, 255, NAN, float("inf")])
        expected = refuses(plain, *arguments, errors=(IndexError, RuntimeError))
        assert refuses(labelcheck.guard(plain), *arguments) == expected


def test_a_narrow_type_does_not_wrap_the_ignore_value():
    logits, target = batch(156)  # -100 as a byte.
    assert refuses(labelcheck.guard(nn.CrossEntropyLoss()), logits, target.byte())


def test_logits_may_be_anything_but_their_targets_may_not():
    guarded, logits = labelcheck.guard(nn.BCEWithLogitsLoss()), torch.full((2, 6, 8), 9.0)
    assert not refuses(guarded, logits, torch.rand(2, 6, 8))
    with pytest.raises(LabelcheckError, match=r"255.*x=3 y=4"):
        guarded(logits, batch(255, classes=2)[1].float())
    with pytest.raises(LabelcheckError, match="prediction holds 9"):
        labelcheck.guard(nn.BCELoss())(logits, torch.rand(2, 6, 8))


def test_soft_targets_empty_batches_and_single_items_pass():
    guarded, logits = labelcheck.guard(nn.CrossEntropyLoss()), batch()[0]
    for arguments in ((logits, logits.softmax(1)), (logits[:0], batch()[1][:0]), (torch.randn(5), torch.tensor(4))):
        assert not refuses(guarded, *arguments)
    assert refuses(guarded, torch.randn(5), torch.tensor(5))


def test_functions_and_keywords():
    logits, target = batch(255)
    assert refuses(labelcheck.guard(F.cross_entropy), input=logits, target=target)
    assert not refuses(labelcheck.guard(F.cross_entropy), logits, target=target, ignore_index=255)
    assert not refuses(labelcheck.guard(partial(F.cross_entropy, ignore_index=255)), logits, target)


@pytest.mark.parametrize(("value", "is_refused"), [(255, False), (4, False), (5, True), (0.5, True), (NAN, True)])
def test_a_criterion_of_ones_own(value, is_refused):
    logits, target = batch()
    target = target[:, None].float()
    target[1, 0, 4, 3] = value
    assert refuses(labelcheck.guard(Heads()), {"out": logits, "aux": logits}, target) == is_refused


def test_what_cannot_be_read_from_a_criterion_can_be_told():
    def loss(prediction, target):
        return prediction.sum()

    assert refuses(labelcheck.guard(loss), *batch(250))
    assert not refuses(labelcheck.guard(loss, ignore=[250, 255]), *batch(250))
    assert not refuses(labelcheck.guard(loss, classes=251), *batch(250))
    one_channel = torch.full((2, 1, 6, 8), 3.0), batch(classes=2)[1]
    assert not refuses(labelcheck.guard(loss), *one_channel)
    assert refuses(labelcheck.guard(loss, probabilities=True), *one_channel)


@pytest.mark.parametrize("has_sigmoid", [False, True])
def test_an_inner_bce_loss_is_guarded_where_it_is_called(has_sigmoid):
    class Own(nn.Module):
        def __init__(self):
            super().__init__()
            self.parts = nn.ModuleList([nn.BCELoss()])

        def forward(self, prediction, target):
            return self.parts[0](prediction.sigmoid() if has_sigmoid else prediction, target)

    plain, target = Own(), torch.rand(2, 1, 6, 8)
    guarded = labelcheck.guard(plain)
    assert refuses(guarded, target + 5, target) != has_sigmoid
    assert refuses(guarded, target * NAN, target)
    assert guarded(target, target) == plain(target, target) and not plain.parts[0]._forward_pre_hooks


def test_a_binary_loss_of_ones_own_without_a_channel_axis_gets_x_and_y():
    with pytest.raises(LabelcheckError, match="item 1, at x=3 y=4") as raised:
        labelcheck.guard(lambda a, b: 0)(torch.rand(2, 6, 8), batch(255, classes=2)[1].float())
    assert "-100" not in str(raised.value)


def test_checkpoints_load_and_the_original_is_unguarded():
    plain = nn.CrossEntropyLoss(torch.rand(5))
    guarded = labelcheck.guard(plain)
    guarded.load_state_dict(plain.state_dict())
    assert isinstance(guarded, nn.CrossEntropyLoss) and not plain._forward_pre_hooks
    torch.save(guarded, file := io.BytesIO())
    for twin in (copy.deepcopy(guarded), torch.load(io.BytesIO(file.getvalue()), weights_only=False)):
        assert refuses(twin, *batch(5))
    assert guarded.double().weight.dtype == torch.float64


def test_the_device_is_read_once_in_each_checked_call():
    reads = []

    class Watch(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, arguments=(), keywords=None):
            if function.__name__ in ("tolist", "item", "cpu", "numpy", "nonzero", "unique", "__bool__", "__int__"):
                reads.append(function)
            return function(*arguments, **(keywords or {}))

    for every, expected in ((1, 6), (3, 2)):
        guarded = labelcheck.guard(labelcheck.guard(nn.BCELoss()), every=every)
        reads.clear()
        with Watch():
            for _ in range(6):
                guarded(torch.rand(2, 4), torch.rand(2, 4))
        assert len(reads) == expected


@pytest.mark.parametrize(
    ("criterion", "keywords"), [(nn.CrossEntropyLoss, {}), (nn.MSELoss(), {}), (3, {}), (nn.BCELoss(), {"every": 0})]
)
def test_what_cannot_be_guarded_is_refused(criterion, keywords):
    assert refuses(labelcheck.guard, criterion, **keywords)


def test_arguments_that_cannot_be_checked_are_refused():
    assert refuses(labelcheck.guard(lambda batch: 0), {"logits": batch()[0]})


def test_an_ignore_value_from_numpy():
    criterion = labelcheck.guard(nn.CrossEntropyLoss(ignore_index=torch.tensor([255]).numpy()[0]))
    assert (refuses(criterion, *batch(255)), refuses(criterion, *batch(254))) == (False, True)


def test_two_ids_are_named_one_by_one():
    with pytest.raises(LabelcheckError, match="valid ids are 0 and 1, and 255 is ignored"):
        labelcheck.guard(nn.CrossEntropyLoss(ignore_index=255))(*batch(7, classes=2))


def test_the_rounding_of_a_resize_passes_where_the_loss_takes_it():
    target = torch.full((2, 1), 1.0000002)
    assert labelcheck.guard(torch.nn.BCEWithLogitsLoss())(torch.zeros(2, 1), target).isfinite()
    with pytest.raises(labelcheck.LabelcheckError):
        labelcheck.guard(torch.nn.BCELoss())(torch.zeros(2, 1), target)


def test_an_ignore_value_that_is_positional_or_a_default():
    def own(logits, target, ignore_index=255):
        return torch.nn.functional.cross_entropy(logits, target, ignore_index=ignore_index)

    logits, target = torch.zeros(2, 3), torch.tensor([0, 255])
    assert labelcheck.guard(torch.nn.functional.cross_entropy)(logits, target, None, None, 255) == own(logits, target)
    assert labelcheck.guard(own)(logits, target) == own(logits, target)
    with pytest.raises(labelcheck.LabelcheckError):
        labelcheck.guard(own)(logits, target, 7)


class Parts(torch.nn.Module):
    def __init__(self, second):
        super().__init__()
        self.first, self.second = torch.nn.CrossEntropyLoss(ignore_index=255), second

    def forward(self, logits, target):
        return self.first(logits, target) + self.second(logits, target)


class DiceWithoutIgnore(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.ignore_index = None

    def forward(self, logits, target):
        return (logits * torch.nn.functional.one_hot(target, 3)).sum()


@pytest.mark.parametrize("second", [torch.nn.CrossEntropyLoss, DiceWithoutIgnore])
@pytest.mark.parametrize("compiled", [False, True])
def test_a_part_that_does_not_ignore_what_another_does(second, compiled):
    criterion = torch.compile(Parts(second()), backend="eager") if compiled else Parts(second())
    guarded, logits = labelcheck.guard(criterion), torch.zeros(2, 3)
    assert guarded(logits, torch.tensor([0, 1])) == criterion(logits, torch.tensor([0, 1]))
    with pytest.raises(labelcheck.LabelcheckError, match="255"):
        guarded(logits, torch.tensor([0, 255]))


@pytest.mark.parametrize("plain", [torch.nn.BCELoss(), torch.nn.functional.binary_cross_entropy])
def test_a_compiled_criterion_keeps_its_demands(plain):
    with pytest.raises(labelcheck.LabelcheckError, match="the prediction holds 3"):
        labelcheck.guard(torch.compile(plain, backend="eager"))(torch.full((2, 1), 3.0), torch.ones(2, 1))


def test_it_stands_aside_while_a_graph_is_captured(monkeypatch):
    for name in ("is_initialized", "is_current_stream_capturing"):
        monkeypatch.setattr(torch.cuda, name, lambda: True)
    with pytest.warns(UserWarning, match="CUDA graph"):
        assert labelcheck.guard(torch.nn.BCEWithLogitsLoss())(torch.zeros(1), torch.full((1,), 9.0)).isfinite()

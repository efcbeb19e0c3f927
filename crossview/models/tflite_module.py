"""A TensorFlow Lite network read into a torch module. It knows the operators that BlazePose uses."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tflite
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

_TYPES = {
    tflite.TensorType.FLOAT32: np.float32,
    tflite.TensorType.FLOAT16: np.float16,
    tflite.TensorType.INT32: np.int32,
}
_ACTIVATIONS: dict[int, type[nn.Module]] = {
    tflite.ActivationFunctionType.NONE: nn.Identity,
    tflite.ActivationFunctionType.RELU6: nn.ReLU6,
}


class TfliteModule(nn.Module):
    """The part of a network that the named outputs need. Images are [N, C, H, W], in and out."""

    def __init__(self, path: Path, outputs: Sequence[str]) -> None:
        super().__init__()
        file = _File(path)
        self._input = file.graph.Inputs(0)
        self._outputs = [file.output_named(name) for name in outputs]
        needed = set(self._outputs)
        layers: list[nn.Module] = []
        self._wiring: list[tuple[list[int], int, set[int]]] = []  # reads, writes, reads for the last time
        for operator in reversed(file.operators):
            if operator.Outputs(0) in needed:
                reads = file.variables(operator)
                layers.insert(0, file.layer(operator))
                self._wiring.insert(0, (reads, operator.Outputs(0), set(reads) - needed))
                needed.update(reads)
        self.layers = nn.ModuleList(layers)

    def forward(self, images: Tensor) -> list[Tensor]:
        values = {self._input: images}
        for layer, (reads, writes, spent) in zip(self.layers, self._wiring, strict=True):
            values[writes] = layer(*(values[index] for index in reads))
            for index in spent:
                del values[index]
        return [values[index] for index in self._outputs]


class _Add(nn.Module):
    def __init__(self, activation: nn.Module) -> None:
        super().__init__()
        self.activation = activation

    def forward(self, one: Tensor, other: Tensor) -> Any:
        return self.activation(one + other)


class _File:
    """The flatbuffer, with weights and padding folded into the convolutions that use them."""

    def __init__(self, path: Path) -> None:
        self._model = tflite.Model.GetRootAs(path.read_bytes())
        self.graph = self._model.Subgraphs(0)
        self.operators = [self.graph.Operators(index) for index in range(self.graph.OperatorsLength())]
        self._widened = {
            op.Outputs(0): op.Inputs(0) for op in self.operators if self._kind(op) == "DEQUANTIZE"
        }
        self._padded = {op.Outputs(0): op for op in self.operators if self._kind(op) == "PAD"}

    def output_named(self, name: str) -> int:
        outputs = map(int, self.graph.OutputsAsNumpy())
        return next(index for index in outputs if self.graph.Tensors(index).Name().decode() == name)

    def variables(self, operator: Any) -> list[int]:
        """The tensors that the operator's layer is called with."""
        if self._kind(operator) == "ADD":
            return [operator.Inputs(0), operator.Inputs(1)]
        return [self._padded.get(operator.Inputs(0), operator).Inputs(0)]

    def layer(self, operator: Any) -> nn.Module:
        match self._kind(operator):
            case "CONV_2D":
                return self._convolution(operator, _options(operator, tflite.Conv2DOptions), depthwise=False)
            case "DEPTHWISE_CONV_2D":
                options = _options(operator, tflite.DepthwiseConv2DOptions)
                return self._convolution(operator, options, depthwise=True)
            case "ADD":
                return _Add(_activation(_options(operator, tflite.AddOptions)))
            case "MAX_POOL_2D":
                options = _options(operator, tflite.Pool2DOptions)
                return nn.MaxPool2d(options.FilterHeight(), options.StrideH())
            case "RESIZE_BILINEAR":
                return nn.Upsample(tuple(self._constant(operator.Inputs(1)).tolist()), mode="bilinear")
            case "LOGISTIC":
                return nn.Sigmoid()
            case "RESHAPE":
                return nn.Flatten()
            case kind:
                raise NotImplementedError(f"the TensorFlow Lite operator {kind}")

    def _convolution(self, operator: Any, options: Any, *, depthwise: bool) -> nn.Module:
        weight = torch.tensor(self._constant(operator.Inputs(1)), dtype=torch.float32)
        weight = weight.permute(3, 0, 1, 2) if depthwise else weight.permute(0, 3, 1, 2)
        channels_out, channels_in, kernel, _ = weight.shape
        groups, stride = channels_out if depthwise else 1, options.StrideH()
        before = after = 0  # every image and kernel is square
        if operator.Inputs(0) in self._padded:
            before, after = self._constant(self._padded[operator.Inputs(0)].Inputs(1))[1].tolist()
        elif options.Padding() == tflite.Padding.SAME:
            before, after = (kernel - stride) // 2, (kernel - stride + 1) // 2
        convolution = nn.Conv2d(channels_in * groups, channels_out, kernel, stride, before, groups=groups)
        convolution.load_state_dict(
            {"weight": weight, "bias": torch.tensor(self._constant(operator.Inputs(2)))}
        )
        uneven = [nn.ZeroPad2d((0, after - before, 0, after - before))] if after > before else []
        return nn.Sequential(*uneven, convolution, _activation(options))

    def _constant(self, index: int) -> NDArray[Any]:
        tensor = self.graph.Tensors(self._widened.get(index, index))
        stored = self._model.Buffers(tensor.Buffer()).DataAsNumpy()
        return np.asarray(stored.view(_TYPES[tensor.Type()]).reshape(tensor.ShapeAsNumpy()))

    def _kind(self, operator: Any) -> str:
        return str(tflite.opcode2name(self._model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode()))


def _options(operator: Any, kind: type) -> Any:
    options, table = kind(), operator.BuiltinOptions()
    options.Init(table.Bytes, table.Pos)
    return options


def _activation(options: Any) -> nn.Module:
    return _ACTIVATIONS[options.FusedActivationFunction()]()

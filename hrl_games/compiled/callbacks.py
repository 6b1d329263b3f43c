"""Let compiled code call the methods of Python objects, through CPython's own C functions.

Such code must keep the interpreter's lock: see `holds_objects`. An exception, Ctrl-C included,
passes through it with its traceback. Numba's `objmode` costs microseconds a call, and a ctypes
callback swallows exceptions.
"""

from typing import Any, NamedTuple

from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, intrinsic, models, register_model, typeof_impl, unbox


class Held:
    """Any Python object, which compiled code can only pass back to Python."""

    def __init__(self, thing: object) -> None:
        self.thing = thing


class Method(NamedTuple):
    """It is looked up at each call, so its owner may replace it."""

    owner: Held
    name: Held


class Made(NamedTuple):
    """An argument that arrives in Python as `maker(value)`."""

    maker: Held
    value: Any


def holds_objects(kind: Any) -> bool:
    """Whether a value of this Numba type has a `Held` inside."""
    return any(map(holds_objects, kind)) if isinstance(kind, types.BaseTuple) else kind == _HELD


@intrinsic  # type: ignore[untyped-decorator]
def call(context: Any, method: Any, arguments: Any) -> Any:
    """Call `method` with a tuple of numbers, `Held` and `Made` objects, and tuples of these."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        python = _Python(context, builder)
        python.api.decref(python.call_method(values[0], values[1], arguments))
        return context.get_dummy_value()

    return types.none(method, arguments), emit


@intrinsic  # type: ignore[untyped-decorator]
def call_for_index(context: Any, method: Any, arguments: Any, otherwise: Any) -> Any:
    """Like `call`, and gives the result as an integer.

    A result of -1, or no integer of 64 bits, goes to the `Held` function `otherwise`, to raise.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        python = _Python(context, builder)
        api, result = python.api, python.call_method(values[0], values[1], arguments)
        index = api.long_as_longlong(result)  # uses `__index__`, and gives -1 on failure
        with cgutils.if_unlikely(builder, builder.icmp_signed("==", index, index.type(-1))):
            api.err_clear()
            python.call(values[2], [result])
        api.decref(result)
        return index

    return types.int64(method, arguments, otherwise), emit


class _Python:
    """Emits calls of CPython. Each method gives a new reference, and uses up its `objects`."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder, self.api = context, builder, context.get_python_api(builder)

    def call_method(self, method: Any, arguments: Any, kinds: Any) -> Any:
        objects, pointer = self.boxed_parts(arguments, kinds), self.api.pyobj
        shape = cgutils.ir.FunctionType(pointer, [pointer], var_arg=True)
        function = cgutils.get_or_insert_function(
            self.builder.module, shape, "PyObject_CallMethodObjArgs"
        )
        owner, name = cgutils.unpack_tuple(self.builder, method)
        result = self.builder.call(function, [owner, name, *objects, self.api.get_null_object()])
        return self.checked(result, objects)

    def call(self, function: Any, objects: list[Any]) -> Any:
        return self.checked(self.api.call_function_objargs(function, objects), objects)

    def boxed(self, value: Any, kind: Any) -> Any:
        if kind == _HELD:
            self.api.incref(value)
            return value
        if getattr(kind, "instance_class", None) is Made:
            maker, inner = cgutils.unpack_tuple(self.builder, value)
            return self.call(maker, [self.boxed(inner, kind[1])])
        if isinstance(kind, types.BaseTuple):
            parts = self.boxed_parts(value, kind)
            return self.checked(self.api.tuple_pack(parts), parts)
        if isinstance(kind, types.Float):
            return self.checked(self.api.float_from_double(value), [])
        whole = self.context.cast(self.builder, value, kind, types.int64)
        return self.checked(self.api.long_from_longlong(whole), [])

    def boxed_parts(self, value: Any, kinds: Any) -> list[Any]:
        parts = cgutils.unpack_tuple(self.builder, value, len(kinds))
        return [self.boxed(part, kind) for part, kind in zip(parts, kinds, strict=True)]

    def checked(self, result: Any, objects: list[Any]) -> Any:
        """`result`, or a return with the exception that CPython has set."""
        for used in objects:
            self.api.decref(used)
        with cgutils.if_unlikely(self.builder, cgutils.is_null(self.builder, result)):
            self.context.call_conv.return_exc(self.builder)
        return result


class _HeldType(types.Opaque):  # type: ignore[misc]
    pass


def _unbox(kind: Any, held: Any, unboxing: Any) -> Any:
    thing = unboxing.pyapi.object_getattr_string(held, "thing")
    unboxing.pyapi.decref(thing)  # the caller's `Held` keeps it alive
    return NativeValue(thing, is_error=cgutils.is_null(unboxing.builder, thing))


_HELD = _HeldType("held")
typeof_impl.register(Held)(lambda *_: _HELD)
register_model(_HeldType)(models.OpaqueModel)
unbox(_HeldType)(_unbox)

"""Optimise code once, after all that it calls has been linked in.

Numba runs three rounds of LLVM's passes on each function and its callees, and makes machine code
of it, even if it is only ever inlined. A helper six calls deep would go through that seven times.
The hooks used here are private to Numba.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class Whole(Compiler):  # type: ignore[misc]
    """For a function that Python calls."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _OptimisedOnce(self.state.targetctx.codegen(), "whole")
        self.state.library.enable_object_caching()


class Part(Compiler):  # type: ignore[misc]
    """For a function that only compiled code calls. It cannot print."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _Unfinished(self.state.targetctx.codegen(), "part")


class _OptimisedOnce(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _Unfinished(_OptimisedOnce):
    """LLVM's intermediate code as it was emitted, to be linked into callers."""

    # Numba would store the objects that `print` needs at an address in the machine code.
    codegen = SimpleNamespace(set_env=lambda *_: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

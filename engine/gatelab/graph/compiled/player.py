"""Compiling a tape, and playing it."""

import ctypes
from functools import cache, lru_cache
from threading import Lock
from typing import Any

from llvmlite import binding as llvm

from gatelab.graph.compiled.loops import assembly
from gatelab.graph.compiled.outline import Blocks, Outline, outline
from gatelab.graph.tape import Loop

_SIGNATURE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)
_one_at_a_time = Lock()  # the compiler must not be used by two threads at once


class CompiledPlayer:
    def __init__(self, loop: Loop) -> None:
        self._loop = loop  # which keeps the arrays alive
        blocks: Blocks = {}
        its_outline = outline(loop, blocks)._replace(turns=0)  # the code serves any number of turns
        with _one_at_a_time:
            self._engine = _compiled(its_outline, len(blocks))
            self._function = _SIGNATURE(self._engine.get_function_address("play"))
        self._addresses = (ctypes.c_void_p * len(blocks))(*(address for _, address in blocks.values()))

    def play(self, first: int, count: int) -> None:
        if not 0 <= first <= first + count <= self._loop.turns:
            raise IndexError("the loop has no such turns")
        if count:
            self._function(self._addresses, first, first + count)


@lru_cache(maxsize=32)
def _compiled(loop: Outline, blocks: int) -> Any:
    _start_llvm()
    target = llvm.Target.from_default_triple()
    features = llvm.get_host_cpu_features().flatten()
    machine = target.create_target_machine(llvm.get_host_cpu_name(), features, opt=1, jit=True)
    module = llvm.parse_assembly(assembly(loop, blocks, "+avx512f" in features))
    # The loops are written as they should run. All that is left is to keep the variables in registers.
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    return engine


@cache
def _start_llvm() -> None:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()

from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import debug_info, x86


def keep_variables(translation: Translation) -> None:
    """With --debug, give each of the user's variables a place on the stack. Otherwise drop their records."""
    for function in translation.functions():
        if translation.options.debug:
            debug_info.step_over_library(function)
            debug_info.store_variables(function)
        else:
            x86.drop_debug_records(function)

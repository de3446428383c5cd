"""The record in which the C states a finding, a refusal or a count. `_findings/wording.py` has the words."""

from esimd_lower._native.declarations import BOOL, I64, STRING, U32, U64, Struct

# Each problem, with the names of its facts.
REMARKS = {
    "CHECKED": "",
    "CHECKED_AS_BINARY": "",
    "UNCHECKED": "",
    "DECLINED": "",
    "COMPARED": "",
    "EXCUSED": "",
    "UNCOMPARED": "",
    "UNCOMPARED_WITHOUT_IR": "",
    "UNCOMPARED_VARYING": "",
    "UNCOMPARED_UNBUILT": "",
    "UNCOMPARED_WITH_ERRORS": "",
    "UNCOMPARED_TOO_LARGE": "",
    "UNCOMPARED_AGAIN": "",
    "TRAFFIC": "executions bytes slm_bytes cache_lines bank_conflicts instructions messages",
    "SIGNAL": "number",
    "REFUSED": "",
    "GROUP_TOO_LARGE": "size limit has_large_registers",
    "TOO_MUCH_SLM": "size limit",
    "TOO_LARGE_ARGUMENTS": "size limit",
    "IMAGE_IN_GRAPH": "",
    "LINK_WITHOUT_SPIRV": "",
    "NO_REMAINDER": "status",
    "NO_STUBS": "",
    "PRINTED_TOO_MUCH": "size",
}
_FINDINGS = {
    # Of one access
    "OUTSIDE": "",
    "BEYOND_RANGE": "first end",
    "FREED": "",
    "NOT_USM": "",
    "FOREIGN": "",
    "HUGE_SURFACE": "",
    "WRAPPED": "true_offset",
    "MISALIGNED": "alignment dropped_bits",
    "RACE": "",  # these four from the gravest on
    "IN_STEP": "",
    "SAME_BYTES": "",
    "UNFENCED": "",
    "STORES_UNDEFINED": "",
    "UPDATES_UNDEFINED": "",
    # Of a work-item
    "USES_UNDEFINED": "use",
    "OVERFLOW": "format is_negative operand_count a b c d",  # the operands are the bits of doubles
    "NOT_A_NUMBER": "format is_negative operand_count a b c d",
    "REGION": "lanes length element_bytes element",
    "SURFACE_RULE": "quantity value relation limit size",
    "BLOCK_SHAPE": "blocks width height",
    "UNRESERVED_BARRIER": "id reserved",
    "BARRIER_OPERANDS": "id role producers consumers",
    "BARRIER_COUNTS": "id producers consumers other_producers other_consumers",
    "PARTED": "arrived size",
    "OTHER_BARRIER": "",
    "PARTIAL_SUB_GROUP": "arrived size",
    "STUCK_AT_BARRIER": "ended arrived size",
    "STUCK_AT_RENDEZVOUS": "ended",
    "STUCK_AT_NAMED_BARRIER": "ended id producers needed_producers consumers needed_consumers",
    "STUCK_AT_INVALID_BARRIER": "ended",
    "STUCK_WITHOUT_SIGNAL": "ended id",
    "ROOT_GROUP_ENDED": "size",
    "ROOT_GROUP_TOO_LARGE": "size",
    "ENDLESS_POLL": "",
    "LONG_POLL": "",
    "SLM_SIZE": "size limit",
    "ASSERTION": "line",
    "UNKNOWN_MESSAGE": "descriptor",
    "TRAP": "why",
    # Of a launch
    "FAILURE": "",
    "UNORDERED": "",
    "DIFFERS": "elements shown binary more_binary ir more_ir",  # so many bytes of each are shown
    "FAILS_AS_BINARY": "",
    "NO_BINARY": "",
    # Of the host
    "EARLY_ACCESS": "",
    "DEVICE_MEMORY": "",
    "COPY_OUTSIDE": "",
    "COPY_OF_FREED": "",
    "BORROWED_FREED": "",
    "FREED_EARLY": "",
    "FREED_WHILE_GIVEN": "",
}
PROBLEMS = {name: facts.split() for name, facts in ({"NONE": ""} | REMARKS | _FINDINGS).items()}
"""Their numbers follow from their order."""

MEMORY = Struct(
    "memory",
    start=U64,
    size=U64,
    name=STRING,  # of a declared slice, or the shape and type of a tensor
    kind=U32,
    argument=U32,
    is_slice=BOOL,
)
# Who has made an access, and where.
SIDE = Struct(
    "side",
    kernel=STRING,
    site=STRING,  # as the translator has described it, or the host's stack
    size=U64,
    group=U64,  # this and the next are linear ids
    local=U64,
    site_number=U32,
    access=U32,
)
FINDING = Struct(
    "finding",
    count=U64,
    length=U32,  # in a file, with its texts
    problem=U32,
    own=SIDE.type,
    other=SIDE.type,
    memory=MEMORY.type,
    address=U64,
    lane=U64,
    text=STRING,
    note=STRING,  # a third site, or an assertion's file
    global_offset=U64.times(3),
    local_size=U64.times(3),
    group_count=U64.times(3),
    dimensions=U32,  # zero if no one work-item has caused it
    is_warning=BOOL,
    is_withheld=BOOL,
    facts=I64.times(max(map(len, PROBLEMS.values()))),
)


def declarations() -> list[str]:
    """In C, the facts of each problem also go by their names."""
    named = (
        f"struct {{ {''.join(f'int64_t {fact}; ' for fact in facts)}}} {name};"
        for name, facts in PROBLEMS.items()
    )
    facts = FINDING.members["facts"].declare("facts")
    return [
        f"enum problem {{ {', '.join(f'PROBLEM_{name}' for name in PROBLEMS)} }};",
        f"enum {{ FIRST_FINDING = {1 + len(REMARKS)}, TEXT_COUNT = {len(FINDING.texts())} }};",
        f"#define TEXTS_OF(finding) {{{', '.join(f'(finding)->{path}' for path in FINDING.texts())}}}",
        str(MEMORY),
        str(SIDE),
        str(FINDING).replace(facts, f"union {{ {facts}; {' '.join(named)} }}"),
    ]

"""Reports go by a file's language, whichever of its suffixes the file has."""

import numpy as np
import pytest

from tests.support.programs import assembly
from tests.support.sessions import kernel_of

pytestmark = pytest.mark.history

ROW = """\
kernel void k(global int *out) { out[0] = __builtin_amdgcn_workitem_id_y() * 3; }
"""
HASTY = assembly(
    "s_load_b32 s4, s[0:1], 0\ns_add_u32 s5, s4, 1\ns_endpgm",
    directives=".amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_kernarg_size 4",
)


@pytest.mark.parametrize("name", ["row.cl", "row.ocl", "upper.CL"])
def test_an_origin_spells_ids_as_opencl_does(folder, name):
    kernel = kernel_of(folder, name, ROW)
    with kernel.launch(np.zeros(1, np.int32), groups=1, group_size=(1, 2)).debug() as session:
        session.resume()
        text = session.execute("origin out[0]")
    assert "get_local_id(1)" in text
    assert "threadIdx" not in text


@pytest.mark.parametrize("name", ["hasty.s", "hasty.asm", "hasty.amdgcn"])
def test_a_finding_in_assembly_shows_its_instruction_once(folder, name):
    (finding,) = kernel_of(folder, name, HASTY).launch(np.int32(1), groups=1, group_size=1).check()
    assert finding.kind == "missing-wait"
    assert str(finding).count("s5, s4, 1") == 1

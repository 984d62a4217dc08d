"""Why some mnemonics have no meaning."""

from fnmatch import fnmatchcase

_REASONS = {
    "it is for textures and ray tracing": ["image_*"],
    "it is for ray tracing": ["ds_bvh_stack_*"],
    "it is for pixel shaders": ["v_interp_*", "*ds_param_load", "*ds_direct_load", "*_ps_done"],
    "it is for graphics pipelines": ["exp", "export"],
    "it is for geometry streamout": ["ds_*_gs_reg_rtn", "global_atomic_ordered_add_b64"],
    "there is no global data share": ["ds_gws_*", "ds_ordered_count"],
    "there are no trap handlers": ["s_rfe_b64", "s_endpgm_saved", "s_sendmsghalt"],
    "there are no named barriers": ["s_barrier_init", "s_barrier_join", "s_barrier_leave"],
    "there are no dynamic VGPRs": ["s_alloc_vgpr"],
    "there is no subvector mode": ["s_subvector_loop_*"],
}


def reason_for(name: str) -> str:
    for reason, patterns in _REASONS.items():
        if any(fnmatchcase(name, pattern) for pattern in patterns):
            return reason
    return "it has not been implemented"

"""UNREAL's cores. Module NAME is --core=NAME, and nothing else needs to know of it. It has:

state_size(units) -> S
    The numbers that it remembers. They are zeros when an episode starts.

unroll(weights, inputs, state, continues, units) -> [T, B, H] outputs and the last [B, S] state, both float32
    inputs     [T, B, F] in the type of the weights; B may be unknown
    state      [B, S] float32, before the first step
    continues  [T, B] float32; 0 where the state is to be zeroed before the step, else 1
"""

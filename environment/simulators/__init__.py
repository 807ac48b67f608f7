"""DeepMind Lab and Gymnasium, run in processes of their own so that no failure of theirs takes the trainer along.

batch.py and process.py run in the trainer; host.py is the program of a process, and loads the kinds of simulator.
"""

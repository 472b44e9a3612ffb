//! No base, client or question holds up the others. `bench/crowding.py` measures how long they wait.

mod bases;
mod clients;

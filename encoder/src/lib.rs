//! BERT-family inference on the CPU.

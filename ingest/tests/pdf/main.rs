//! Reads PDFs and pictures that the tests make.

mod boxes;
mod damage;
mod fonts;
mod make;
mod pictures;
mod prose;
mod scans;
mod support;
mod tables;
mod tesseract;

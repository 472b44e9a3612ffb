//! Reads PDFs and pictures that the tests make.

mod boxes;
mod chance;
mod damage;
mod figures;
mod fonts;
mod forms;
mod make;
mod pictures;
mod prose;
mod scans;
mod support;
mod tables;
mod tesseract;
mod unruled;
mod visibility;

//! Embeds a JSON list of texts from standard input, and prints the vectors and timings as JSON.
//! `bench/encoder.py` runs it.

use std::error::Error;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use lorebase_encoder::{Embedder, Precision};

const USAGE: &str = "usage: embed MODEL_FOLDER int8|f32 THREADS < texts.json";

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, precision, threads] = &arguments[..] else { return Err(USAGE.into()) };
    let precision = match precision.as_str() {
        "int8" => Precision::Int8,
        "f32" => Precision::F32,
        _ => return Err(USAGE.into()),
    };
    let threads: usize = threads.parse()?;
    let texts: Vec<String> = serde_json::from_reader(std::io::stdin().lock())?;

    let start = Instant::now();
    let embedder = Embedder::load(Path::new(folder), precision, None)?;
    let load_seconds = start.elapsed().as_secs_f64();

    let start = Instant::now();
    let next = AtomicUsize::new(0);
    let work = || {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indexes
            .map_while(|index| Some((index, embedder.embed(texts.get(index)?))))
            .collect::<Vec<_>>()
    };
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("a worker panicked")).collect()
    });
    let seconds = start.elapsed().as_secs_f64();

    results.sort_by_key(|(index, _)| *index);
    let vectors = results.into_iter().map(|(_, vector)| vector).collect::<Result<Vec<_>, _>>()?;
    println!(
        "{}",
        serde_json::json!({ "load_seconds": load_seconds, "seconds": seconds, "vectors": vectors })
    );
    Ok(())
}

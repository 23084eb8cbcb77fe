//! The figures for C and for sockets. The workloads for C are in `figures/foreign.lisp`.

use std::time::Instant;

use anyhow::Result;

use super::{Bench, Cost, Figure, Target, Workloads, measure};
use crate::http_server::{HttpServer, greet};

pub const FIGURES: &[Figure] = &[("foreign", foreign), ("http-server", http_server)];

fn foreign(bench: &Bench) -> Result<Vec<Target>> {
    let workloads = Workloads::compile(bench, "foreign")?;
    let figures = [
        ("integer-calls", 200_000_000, "calls of C, time ratio"),
        ("float-calls", 100_000_000, "calls of C with a float and a block of memory, time ratio"),
        ("memory-accesses", 500_000_000, "foreign memory, time ratio"),
        ("callbacks", 500_000, "callbacks, time ratio"),
    ];
    let target = |(function, count, what): (&str, u32, _)| {
        let form = format!("(princ ({function} {count}))");
        let row = workloads.compare(function, &form, |command| measure(command, &count.to_string()))?;
        Ok(Target { what, value: row.time_ratio(), limit: 1.0 })
    };
    figures.into_iter().map(target).collect()
}

/// Only funcl runs this. Each round is 100,000 requests over the same 100 connections.
fn http_server(bench: &Bench) -> Result<Vec<Target>> {
    let server = HttpServer::start(&bench.folder)?;
    let mut connections = server.connections(100)?;
    let mut round = |name| {
        let start = Instant::now();
        greet(&mut connections, 1000)?;
        let cost = Cost { seconds: start.elapsed().as_secs_f64(), megabytes: server.peak_bytes()? as f64 / 1e6 };
        cost.print(name);
        anyhow::Ok(cost.megabytes)
    };
    let (first, _, third) = (round("http-server")?, round("http-server again")?, round("and a third time")?);
    Ok(vec![Target { what: "http-server, peak memory after 300,000 over 100,000", value: third / first, limit: 1.1 }])
}

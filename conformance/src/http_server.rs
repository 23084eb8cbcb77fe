//! Runs the example web server on a loopback port of its choice, and acts as its clients.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::process::Run;
use crate::project;

const PATIENCE: Duration = Duration::from_secs(60);

/// The process ends when this is dropped.
pub struct HttpServer {
    process: Child,
    port: u16,
}

pub struct Connection(BufReader<TcpStream>);

impl HttpServer {
    /// Builds the server in that folder, and starts it.
    pub fn start(folder: &Path) -> Result<HttpServer> {
        let (source, program) = (project::root().join("examples/http-server/http-server.lisp"), folder.join("server"));
        project::tool("funclc")
            .arg("--exe")
            .arg(source)
            .args(["--entry", "http-server:main", "-o"])
            .arg(&program)
            .succeed()?;
        HttpServer::run(&program)
    }

    /// Starts a program that prints where it listens, and waits for that.
    pub fn run(program: &Path) -> Result<HttpServer> {
        let mut server = HttpServer { process: Command::new(program).stdout(Stdio::piped()).spawn()?, port: 0 };
        let mut line = String::new();
        BufReader::new(server.process.stdout.take().context("the pipe is missing")?).read_line(&mut line)?;
        let port = line.trim_end().strip_prefix("Listening on 127.0.0.1:");
        server.port = port.with_context(|| format!("the server printed {line:?}"))?.parse()?;
        Ok(server)
    }

    pub fn connect(&self) -> Result<Connection> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port))?;
        stream.set_read_timeout(Some(PATIENCE))?;
        Ok(Connection(BufReader::new(stream)))
    }

    pub fn connections(&self, count: usize) -> Result<Vec<Connection>> {
        (0..count).map(|_| self.connect()).collect()
    }

    /// The most memory that the server has had so far.
    pub fn peak_bytes(&self) -> Result<u64> {
        let status = project::read(format!("/proc/{}/status", self.process.id()).as_ref())?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        Ok(1024 * peak.context("the server has ended")?.trim().parse::<u64>()?)
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

/// Makes so many requests on each of the connections at once, and checks every response.
pub fn greet(connections: &mut [Connection], requests: usize) -> Result<()> {
    let client = |(client, connection): (usize, &mut Connection)| {
        (0..requests).try_for_each(|request| {
            let name = format!("{client}-{request}");
            connection.expect(&format!("GET /hello/{name} HTTP/1.1"), "200 OK", &format!("Hello, {name}!\n"))
        })
    };
    thread::scope(|scope| {
        let clients: Vec<_> = connections.iter_mut().enumerate().map(|it| scope.spawn(move || client(it))).collect();
        clients.into_iter().try_for_each(|client| client.join().expect("a client does not panic"))
    })
}

impl Connection {
    /// Sends a request with that first line, and fails unless the response has that status and body.
    pub fn expect(&mut self, request: &str, status: &str, body: &str) -> Result<()> {
        self.0.get_mut().write_all(format!("{request}\r\nHost: localhost\r\n\r\n").as_bytes())?;
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            ensure!(self.0.read_line(&mut head)? > 0, "{request}: the connection ended after {head:?}");
        }
        let length = format!("\r\nContent-Length: {}\r\n", body.len());
        ensure!(head.starts_with(&format!("HTTP/1.1 {status}\r\n")) && head.contains(&length), "{request}: {head}");
        let mut found = vec![0; body.len()];
        self.0.read_exact(&mut found)?;
        ensure!(found == body.as_bytes(), "{request}: the body is {:?}", String::from_utf8_lossy(&found));
        Ok(())
    }
}

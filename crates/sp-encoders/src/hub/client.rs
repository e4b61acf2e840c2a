//! HTTP requests that follow redirects without leaking the token, are tried again, and can be
//! interrupted while the server is silent.

use std::io::{self, ErrorKind, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use sp_core::Progress;
use sp_io::Error;
use ureq::http::{HeaderMap, Method, Request, StatusCode};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

const CONNECTING: Duration = Duration::from_secs(20);
/// How often a wait looks for Ctrl-C.
const PATIENCE: Duration = Duration::from_millis(100);
const REDIRECTS: usize = 10;
const CHUNK_BYTES: usize = 1 << 18;
/// The wait before each further try, in seconds, as huggingface_hub has them.
const WAITS: [u32; 5] = [1, 2, 4, 8, 8];
/// A server that asks for a longer wait, in seconds, is given up on.
const LONGEST_WAIT: u32 = 600;
const BUSY: [u16; 6] = [408, 429, 500, 502, 503, 504];

pub struct Client {
    /// The token goes to this scheme, host and port alone.
    pub origin: String,
    pub token: Option<String>,
    pub longest_silence: Duration,
    pub proxy: Option<Proxy>,
    /// The unit of all waits, which tests shorten.
    pub second: Duration,
    pub agent: OnceLock<Agent>,
}

/// Why a try failed.
pub enum Fault {
    /// Another try may succeed. The server may have named the seconds to wait.
    Passing(String, Option<u32>),
    Lasting(String),
    /// An interruption, or an error that has its own words.
    Other(Error),
}

/// An answer, whose body is read on another thread.
pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    events: Receiver<Event>,
}

enum Event {
    Head(StatusCode, HeaderMap),
    /// The last is empty.
    Chunk(Vec<u8>),
    Failed(ureq::Error),
}

impl<E: Into<Error>> From<E> for Fault {
    fn from(error: E) -> Self {
        Self::Other(error.into())
    }
}

/// The scheme, host and port with which an address begins.
pub fn origin(url: &str) -> &str {
    let host = url.find("://").map_or(0, |at| at + 3);
    url[host..].find(['/', '?', '#']).map_or(url, |end| &url[..host + end])
}

/// Where a redirect from `url` leads. `location` may leave out any beginning of the address.
fn resolved(url: &str, location: &str) -> String {
    let path = &url[..url.find('?').unwrap_or(url.len())];
    let kept = match location.as_bytes() {
        _ if location.starts_with("http://") || location.starts_with("https://") => "",
        [b'/', b'/', ..] => &url[..url.find("//").unwrap_or(0)],
        [b'/', ..] => origin(url),
        _ => path.trim_end_matches(|c| c != '/'),
    };
    format!("{kept}{location}")
}

impl Client {
    fn agent(&self) -> &Agent {
        self.agent.get_or_init(|| {
            #[expect(
                deprecated,
                reason = "ring lacks post-quantum key exchange, which no download needs"
            )]
            let provider = Arc::new(rustls::crypto::ring::default_provider());
            let system = rustls_native_certs::load_native_certs().certs;
            let roots = match system.is_empty() {
                true => RootCerts::WebPki,
                false => system.iter().map(|root| Certificate::from_der(root).to_owned()).into(),
            };
            let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
            Agent::config_builder()
                .tls_config(tls.root_certs(roots).build())
                .proxy(self.proxy.clone())
                .timeout_connect(Some(CONNECTING))
                .timeout_per_read(Some(self.longest_silence))
                .http_status_as_error(false)
                .max_redirects(0)
                .build()
                .into()
        })
    }

    /// Asks for a file from byte `start` on. A HEAD request ends at the hub's own redirect to its
    /// storage, since that answer describes the file.
    pub fn ask(
        &self,
        method: &Method,
        url: &str,
        start: u64,
        progress: &dyn Progress,
    ) -> Result<Answer, Fault> {
        let mut url = url.to_owned();
        for _ in 0..REDIRECTS {
            let answer = self.ask_once(method, &url, start, progress)?;
            if BUSY.contains(&answer.status.as_u16()) {
                return Err(Fault::Passing(format!("status {}", answer.status), answer.wait()));
            }
            let describes = method == Method::HEAD && answer.header("x-linked-size").is_some();
            let moved = answer.header("location").filter(|_| answer.status.is_redirection());
            url = match moved.filter(|_| !describes) {
                None => return Ok(answer),
                Some(location) => resolved(&url, location),
            };
        }
        Err(Fault::Lasting("it redirects in a circle".into()))
    }

    fn ask_once(
        &self,
        method: &Method,
        url: &str,
        start: u64,
        progress: &dyn Progress,
    ) -> Result<Answer, Fault> {
        // Sizes must be those of the file itself.
        let mut request =
            Request::builder().method(method).uri(url).header("Accept-Encoding", "identity");
        if let Some(token) = self.token.as_ref().filter(|_| origin(url) == self.origin) {
            if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
                let error = Error::new("the Hugging Face token has a character that no token has");
                return Err(error.with_help("set HF_TOKEN again, or run `hf auth login`").into());
            }
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        if start > 0 {
            request = request.header("Range", format!("bytes={start}-"));
        }
        let request = request.body(()).map_err(|error| Fault::Lasting(error.to_string()))?;
        let (agent, (sender, events)) = (self.agent().clone(), sync_channel(4));
        // Once nobody listens, the thread ends at its next event or timeout.
        std::thread::Builder::new().spawn(move || {
            if let Err(error) = relay(&agent, request, &sender) {
                _ = sender.send(Event::Failed(error));
            }
        })?;
        match receive(&events, progress)? {
            Event::Head(status, headers) => Ok(Answer { status, headers, events }),
            _ => unreachable!("an answer begins with its head"),
        }
    }

    /// Tries until `attempt` succeeds or the waits run out. It sets its flag if it got further than
    /// any before it, which renews them.
    pub fn persist<T>(
        &self,
        progress: &dyn Progress,
        mut attempt: impl FnMut(&mut bool) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let mut waits = WAITS.iter();
        loop {
            let mut has_advanced = false;
            let (cause, asked) = match attempt(&mut has_advanced) {
                Err(Fault::Passing(cause, asked)) => (cause, asked),
                result => return result,
            };
            if has_advanced {
                waits = WAITS.iter();
            }
            let seconds =
                waits.next().map(|&own| asked.map_or(own, |asked| asked.saturating_add(1)));
            let Some(seconds) = seconds.filter(|&seconds| seconds <= LONGEST_WAIT) else {
                return Err(Fault::Passing(cause, asked));
            };
            progress.status(&format!("{cause}; trying again in {seconds} s"));
            let end = Instant::now() + self.second * seconds;
            while let Some(left) = end.checked_duration_since(Instant::now()) {
                progress.proceed()?;
                std::thread::sleep(left.min(PATIENCE));
            }
        }
    }
}

fn relay(
    agent: &Agent,
    request: Request<()>,
    sender: &SyncSender<Event>,
) -> Result<(), ureq::Error> {
    let (head, body) = agent.run(request)?.into_parts();
    let (mut reader, mut buffer) = (body.into_reader(), vec![0; CHUNK_BYTES]);
    let mut event = Event::Head(head.status, head.headers);
    loop {
        let is_last = matches!(&event, Event::Chunk(bytes) if bytes.is_empty());
        if sender.send(event).is_err() || is_last {
            return Ok(());
        }
        let count = reader.read(&mut buffer)?;
        event = Event::Chunk(buffer[..count].to_vec());
    }
}

fn receive(events: &Receiver<Event>, progress: &dyn Progress) -> Result<Event, Fault> {
    loop {
        progress.proceed()?;
        match events.recv_timeout(PATIENCE) {
            Ok(Event::Failed(error)) if may_pass(&error) => {
                return Err(Fault::Passing(error.to_string(), None));
            }
            Ok(Event::Failed(error)) => return Err(Fault::Lasting(error.to_string())),
            Ok(event) => return Ok(event),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(io::Error::from(ErrorKind::UnexpectedEof).into());
            }
        }
    }
}

/// A connection that was cut or fell silent. One that cannot be made means that there is no network.
fn may_pass(error: &ureq::Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, TimedOut, UnexpectedEof};
    match error {
        ureq::Error::Timeout(stage) => !matches!(stage, ureq::Timeout::Connect),
        ureq::Error::Io(error) => {
            [BrokenPipe, ConnectionAborted, ConnectionReset, TimedOut, UnexpectedEof]
                .contains(&error.kind())
        }
        _ => false,
    }
}

impl Answer {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        self.header(name)?.parse().ok()
    }

    /// The next bytes of the body; none at its end.
    pub fn chunk(&self, progress: &dyn Progress) -> Result<Vec<u8>, Fault> {
        match receive(&self.events, progress)? {
            Event::Chunk(bytes) => Ok(bytes),
            _ => unreachable!("an answer has one head"),
        }
    }

    /// The seconds until a used-up rate limit ends, as in `RateLimit: "api";r=0;t=55`, or else
    /// those of `Retry-After`.
    fn wait(&self) -> Option<u32> {
        let field = |name: &str| {
            let mut fields = self.header("ratelimit")?.split(';');
            fields.find_map(|field| field.trim().strip_prefix(name)?.parse().ok())
        };
        let reset = field("t=").filter(|_| field("r=") == Some(0));
        reset.or_else(|| self.header("retry-after")?.parse().ok())
    }
}

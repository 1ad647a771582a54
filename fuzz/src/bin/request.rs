//! The server's routes: a few requests, one after the other, to one cloud.
//!
//! Each line is a method, a path with its query, and a body, with a space between them.
#![no_main]

use std::time::Duration;

use armrepro_arm::{DefectSet, Scope};
use armrepro_mocks::{Cloud, builtin_names};
use armrepro_serve::{Api, Incoming};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let defects = DefectSet::new();
    let cloud = Cloud::new(&builtin_names(), &[], &Scope::default(), &defects);
    let mut api = Api::new(cloud, defects, (1, "secret".into()), Box::new(|_, _| {}));
    for (line, seconds) in bytes.split(|&byte| byte == b'\n').zip(0..8) {
        let mut words = line.splitn(3, |&byte| byte == b' ');
        let mut text = || String::from_utf8_lossy(words.next().unwrap_or_default()).into_owned();
        let mut incoming = Incoming {
            method: text(),
            target: text(),
            host: "localhost:1".into(),
            authorization: String::new(),
            body: words.next().unwrap_or_default().into(),
        };
        let elapsed = Duration::from_secs(3 * seconds);
        let reply = api.handle(&incoming, elapsed);
        let is_sign_in =
            ["authentication", "issuer", "access_token"].map(|key| reply.body.get(key).is_some());
        assert!(reply.status >= 400 || is_sign_in.contains(&true), "{reply:?}");
        incoming.authorization = "Bearer secret".into();
        let reply = api.handle(&incoming, elapsed);
        assert!(reply.status < 400 || !reply.body["error"].is_null(), "{reply:?}");
    }
    api.finish();
});

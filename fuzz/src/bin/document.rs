//! The JSON reader: what it reads survives being written and read again, and every position is valid.
#![no_main]

use armrepro_engine::{Document, Segment};

libfuzzer_sys::fuzz_target!(|text: &str| {
    match Document::parse(text) {
        Ok(document) => {
            let json = document.to_json();
            assert_eq!(Document::parse(json.to_string()).unwrap().to_json(), json);
            let span = document
                .span_at(document.locate(&[Segment::Key("resources".into()), Segment::Index(0)]));
            assert!(text.get(span).is_some());
        }
        Err(error) => assert!(error.offset <= text.len()),
    }
});

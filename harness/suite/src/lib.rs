//! The test targets that read the cases and the recordings.

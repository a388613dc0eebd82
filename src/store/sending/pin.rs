//! Certificates that are trusted for being the very ones that the user named, whoever signed them.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use aws_lc_rs::digest::{SHA256, digest};
use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject;

use crate::store::disk;

/// At least one certificate.
pub struct Pin(Vec<CertificateDer<'static>>);

fn fingerprint(certificate: &[u8]) -> String {
    Vec::from_iter(digest(&SHA256, certificate).as_ref().iter().map(|byte| format!("{byte:02X}"))).join(":")
}

impl Pin {
    pub fn read(file: &Path) -> Result<Self> {
        let read = || {
            let pem = disk::read(file)?;
            ensure!(!String::from_utf8_lossy(&pem).contains("PRIVATE KEY"), "it holds a private key");
            let certificates = CertificateDer::pem_slice_iter(&pem).collect::<Result<Vec<_>, _>>().unwrap_or_default();
            ensure!(!certificates.is_empty(), "it holds no certificate in PEM form");
            Ok(Self(certificates))
        };
        read().with_context(|| format!("can't pin {}", file.display()))
    }

    /// The first one's SHA-256.
    pub fn fingerprint(&self) -> String {
        fingerprint(&self.0[0])
    }

    pub fn check(&self, shown: &[u8]) -> Result<()> {
        let is_pinned = self.0.iter().any(|pinned| pinned.as_ref() == shown);
        ensure!(is_pinned, "its certificate is not the pinned one, but has the SHA-256 {}", fingerprint(shown));
        Ok(())
    }
}

//! What is too large for a message, in the object store.

use std::fs::File;
use std::io::Seek;
use std::path::Path;
use std::time::Duration;

use heeler_core::id::Owner;
use heeler_core::refusal::Refusal;
use heeler_core::worktree::Commit;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::time::timeout;

use super::{Direction, Link, Nats, Result};

/// For each chunk. The client would wait for ever for one that the server no longer has.
const PATIENCE: Duration = Duration::from_secs(30);
const CHUNK: usize = 128 << 10;
const MOST_FROM_A_RUNNER: usize = 1 << 30;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Parcel {
    name: String,
    /// Every runner can write to the same bucket, so only this shows whose bytes they are.
    digest: Option<String>,
}

/// An attempt's files, as a commit on the one that it started from.
#[derive(Debug, Serialize, Deserialize)]
pub struct Changes {
    pub commit: Commit,
    /// `None` if that is the one that it started from.
    pub bundle: Option<Parcel>,
}

impl Parcel {
    /// The bundle that leads to a run's base, or from there to another commit.
    pub fn bundle(owner: Owner, commit: &Commit) -> Self {
        Self { name: format!("{owner}-{commit}"), digest: None }
    }

    /// The commits at which the history of a run's base is cut off.
    pub fn shallow(owner: Owner) -> Self {
        Self { name: format!("{owner}-shallow"), digest: None }
    }

    pub fn fresh() -> Self {
        Self { name: crate::new_id().to_string(), digest: None }
    }
}

impl Nats {
    pub async fn put(
        &self,
        direction: Direction,
        Parcel { name, .. }: Parcel,
        mut content: impl AsyncRead + Unpin,
    ) -> Result<Parcel> {
        let stored = self.bucket(direction).await?.put(&*name, &mut content).await?;
        Ok(Parcel { name, digest: stored.digest })
    }

    pub async fn has(&self, direction: Direction, parcel: &Parcel) -> Result<bool> {
        let found = self.bucket(direction).await?.info(&parcel.name).await;
        Ok(found.is_ok_and(|it| !it.deleted))
    }

    pub async fn delete(&self, direction: Direction, parcel: &Parcel) -> Result<()> {
        Ok(self.bucket(direction).await?.delete(&parcel.name).await?)
    }

    async fn get<W: AsyncWrite + Unpin>(
        &self,
        direction: Direction,
        parcel: &Parcel,
        mut to: W,
    ) -> Result<W> {
        let mut object = self.bucket(direction).await?.get(&parcel.name).await?;
        if parcel.digest.is_some() && parcel.digest != object.info.digest {
            return Err("its content has been replaced".into());
        }
        let (mut chunk, mut size) = (vec![0; CHUNK], 0);
        while let length @ 1.. = timeout(PATIENCE, object.read(&mut chunk)).await?? {
            size += length;
            if direction == Direction::Reports && size > MOST_FROM_A_RUNNER {
                return Err("it is larger than 1 GiB".into());
            }
            to.write_all(&chunk[..length]).await?;
        }
        to.flush().await?;
        Ok(to)
    }
}

impl Link {
    pub async fn upload(
        &self,
        direction: Direction,
        parcel: impl Fn() -> Parcel,
        file: File,
    ) -> std::result::Result<Parcel, Refusal> {
        let (file, parcel) = (&file, &parcel);
        self.insist(|nats| async move {
            let mut file = file.try_clone()?;
            file.rewind()?;
            nats.put(direction, parcel(), tokio::fs::File::from_std(file)).await
        })
        .await
    }

    /// Into a file in `folder` that has no name, and so cannot be left behind.
    pub async fn download(
        &self,
        direction: Direction,
        parcel: &Parcel,
        folder: &Path,
    ) -> std::result::Result<File, Refusal> {
        self.insist(|nats| async move {
            let file = tokio::fs::File::from_std(tempfile::tempfile_in(folder)?);
            Ok(nats.get(direction, parcel, file).await?.into_std().await)
        })
        .await
    }

    pub async fn read(
        &self,
        direction: Direction,
        parcel: &Parcel,
    ) -> std::result::Result<Vec<u8>, Refusal> {
        self.insist(|nats| async move { nats.get(direction, parcel, Vec::new()).await }).await
    }
}

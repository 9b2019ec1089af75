//! Parses the data rows of a text table in parallel, and returns them in file order.

use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, anyhow, bail};
use indicatif::ProgressBar;
use rayon::Yield;

use super::blocks::{BlockReader, decode_block};
use super::parse::{Batch, DelimiterIndex, ParsedBlock, RowError, Schema, SentinelStats, parse_block};
use crate::input::Inputs;
use crate::input::lock;
use crate::input::text::tokeniser::count_lines;

/// The read-ahead per thread, so that parsing continues while the caller processes a batch.
const BLOCKS_PER_THREAD: usize = 4;

/// A parsed block, or `None` at the end of the input.
type TaskResult = Result<Option<Result<(ParsedBlock, SentinelStats), RowError>>>;

/// The state shared by all tasks. Each task reads its own block, so that the block is in its core's cache.
struct SharedState {
    schema: Schema,
    extra_sentinels: Vec<f64>,
    blocks: Mutex<(BlockReader, Sender<Receiver<TaskResult>>)>,
    /// Reusing the buffers avoids a page fault per 4 kB when the allocator returns freed blocks to the system.
    buffer_pool: Mutex<Vec<(Vec<u8>, DelimiterIndex)>>,
    progress: ProgressBar,
}

impl SharedState {
    fn parse_next_block(&self) {
        let (sender, result) = sync_channel(1);
        let (mut block, mut index) = lock(&self.buffer_pool).pop().unwrap_or_default();
        let read_result = {
            let (blocks, results) = &mut *lock(&self.blocks);
            let Ok(()) = results.send(result) else { return };
            blocks.read_block(&mut block)
        };
        self.progress.inc(block.len() as u64);
        let parse = || {
            let Schema { columns, selection, .. } = &self.schema;
            let mut parsed = parse_block(&self.schema, &decode_block(&block), &mut index)?;
            let mut sentinels = SentinelStats::default();
            sentinels.replace_in_batch(&mut parsed.batch, columns, selection, &self.extra_sentinels);
            Ok((parsed, sentinels))
        };
        drop(sender.send(read_result.map(|()| (!block.is_empty()).then(parse))));
        lock(&self.buffer_pool).push((block, index));
    }
}

/// A count of lines or cells, and the number of the first line on which one occurs.
#[derive(Default)]
struct Occurrences {
    count: usize,
    first_line: Option<u64>,
}

impl Occurrences {
    fn add(&mut self, line_indices: &[u64], base_line: u64) {
        self.count += line_indices.len();
        self.first_line = self.first_line.or(line_indices.first().map(|index| base_line + index));
    }
}

pub(super) struct TextRows {
    shared: Arc<SharedState>,
    /// The result channel of each task, in file order.
    results: Receiver<Receiver<TaskResult>>,
    pending_task_count: usize,
    reads_ahead: bool,
    pub estimated_row_count: usize,
    /// The number of lines before the next block.
    line_count: u64,
    skipped_lines: Occurrences,
    unreadable_cells: Occurrences,
    /// The number and text of the first title line among the data.
    title: Option<(u64, String)>,
}

impl TextRows {
    /// `head` holds the rows that were read with the header. `size` is the file size in bytes, or 0 if unknown.
    pub fn new(
        inputs: &Inputs,
        source: &str,
        size: u64,
        schema: Schema,
        head: Vec<u8>,
        mut blocks: BlockReader,
    ) -> Self {
        // No read-ahead from a pipe, which could block, or on a worker thread, where files are read in parallel.
        let reads_ahead =
            !blocks.is_live && !blocks.is_at_end && rayon::current_thread_index().unwrap_or(0) == 0;
        let estimated_row_count =
            (size as f64 * count_lines(&head) as f64 / head.len().max(1) as f64) as usize;
        blocks.push_front(head);
        let (sender, results) = channel();
        Self {
            line_count: schema.layout.data_line_index,
            shared: Arc::new(SharedState {
                schema,
                extra_sentinels: inputs.options.no_value.clone(),
                blocks: Mutex::new((blocks, sender)),
                buffer_pool: Mutex::default(),
                progress: crate::progress::start_file_progress(source, size),
            }),
            results,
            pending_task_count: 0,
            reads_ahead,
            estimated_row_count,
            skipped_lines: Occurrences::default(),
            unreadable_cells: Occurrences::default(),
            title: None,
        }
    }

    /// Returns the next non-empty batch, or `None` at the end, and adds its sentinels to `sentinels`.
    pub fn read_batch(
        &mut self,
        inputs: &Inputs,
        source: &str,
        sentinels: &mut SentinelStats,
    ) -> Result<Option<Batch>> {
        loop {
            if self.reads_ahead {
                for _ in self.pending_task_count..BLOCKS_PER_THREAD * rayon::current_num_threads() {
                    let shared = Arc::clone(&self.shared);
                    rayon::spawn(move || shared.parse_next_block());
                    self.pending_task_count += 1;
                }
                self.pending_task_count -= 1;
            } else {
                self.shared.parse_next_block();
            }
            let task_result = receive_while_working(&receive_while_working(&self.results)?)?;
            let Some(parsed) = task_result.with_context(|| source.to_owned())? else {
                self.finish(inputs, source);
                return Ok(None);
            };
            let (block, block_sentinels) = parsed.map_err(|error| self.describe_error(source, error))?;
            sentinels.count += block_sentinels.count;
            sentinels.example = sentinels.example.or(block_sentinels.example);
            let batch = self.record_block(inputs, source, block)?;
            if !batch.is_empty() {
                return Ok(Some(batch));
            }
        }
    }

    /// Adds `block` to the totals, and returns its batch with absolute line numbers.
    fn record_block(&mut self, inputs: &Inputs, source: &str, mut block: ParsedBlock) -> Result<Batch> {
        let base_line = self.line_count + 1;
        block.batch.lines.iter_mut().for_each(|line| *line += base_line);
        self.line_count += block.line_count;
        self.skipped_lines.add(&block.skipped_lines, base_line);
        self.unreadable_cells.add(&block.unreadable_cell_lines, base_line);
        self.title = self.title.take().or(block.title.map(|(index, text)| (base_line + index, text)));
        if let Some((line, text)) = &self.title
            && block.batch.lines.last().is_some_and(|last| last > line)
        {
            bail!(
                "{source}, line {line}: {text} stands between rows of data, and could start another defect or \
                 specimen; put that name in a column of its own, or delete the line"
            );
        }
        if let Some(index) = block.truncated_line {
            let line = base_line + index;
            inputs.warn(format!(
                "{source}, line {line}: the file ends in the middle of this row, which was skipped"
            ));
        }
        Ok(block.batch)
    }

    fn describe_error(&self, source: &str, error: RowError) -> anyhow::Error {
        let columns = &self.shared.schema.columns;
        let column = error.position.map_or_default(|position| {
            match columns.iter().find(|column| column.position == position) {
                Some(column) if column.is_named => format!(", column \"{}\"", column.name),
                _ => format!(", column {}", position + 1),
            }
        });
        anyhow!("{source}, line {}{column}: {}", self.line_count + error.line_index + 1, error.message)
    }

    fn finish(&self, inputs: &Inputs, source: &str) {
        self.shared.progress.finish_and_clear();
        if let Occurrences { count, first_line: Some(line) } = self.skipped_lines {
            inputs.warn(format!(
                "{source}: skipped comments, summary rows or repeated headers ({count} lines, from line {line})"
            ));
        }
        if let Occurrences { count, first_line: Some(line) } = self.unreadable_cells {
            inputs.warn(format!(
                "{source}: spreadsheet errors or values below a detection limit were read as missing values \
                 ({count} cells, from line {line})"
            ));
        }
    }
}

/// Receives a message, running queued rayon tasks while it waits.
fn receive_while_working<T>(receiver: &Receiver<T>) -> Result<T> {
    loop {
        if let Ok(message) = receiver.try_recv() {
            return Ok(message);
        }
        if rayon::yield_now() != Some(Yield::Executed) {
            return Ok(receiver.recv()?);
        }
    }
}

-- From this format on, jobs.gpus holds the GPUs' ids, and submissions.runner is 'run' for the jobs of a dunlin run.

-- A command with --flock was stored as should_transfer_files = YES, which now means a scratch directory at home too.
UPDATE submissions
SET common = json_set(common, '$.transfer.mode', 'IF_NEEDED', '$.transfer.asks_to_flock', json('true'))
WHERE common ->> '$.streams.unnamed' != 'tail'
  AND common ->> '$.transfer.mode' = 'YES'
  AND coalesce(common ->> '$.transfer.input', common ->> '$.transfer.output', common ->> '$.transfer.remaps') IS NULL;

-- A request for no core counted as one.
UPDATE submissions SET common = json_set(common, '$.request.millicores', 1000) WHERE common ->> '$.request.millicores' = 0;
UPDATE jobs SET changes = json_set(changes, '$.request.millicores', 1000)
WHERE changes != '{}' AND changes ->> '$.request.millicores' = 0;

-- Credentials are not stored.
UPDATE submissions SET common = json_remove(
  common, '$.inherited.DUNLIN_TOKEN', '$.inherited.DUNLIN_SERVER', '$.env.DUNLIN_TOKEN', '$.env.DUNLIN_SERVER');
UPDATE jobs SET changes = json_remove(
  changes, '$.inherited.DUNLIN_TOKEN', '$.inherited.DUNLIN_SERVER', '$.env.DUNLIN_TOKEN', '$.env.DUNLIN_SERVER')
WHERE changes != '{}';

-- Nor is the environment of a job that will never run again.
UPDATE jobs SET changes = json_remove(changes, '$.inherited', '$.env')
WHERE changes != '{}' AND (state IN ('succeeded', 'removed') OR (ended IS NOT NULL AND lease ->> '$.guest'));
UPDATE submissions SET common = json_set(common, '$.inherited', json('{}'), '$.env', json('{}'))
WHERE NOT EXISTS (
  SELECT 1 FROM jobs
  WHERE submission = number AND (ended IS NULL OR (state = 'failed' AND NOT coalesce(lease ->> '$.guest', 0))));

-- What each attempt that ran on this pool's own capacity held. The rows outlast their jobs.
CREATE TABLE attempts (
  ended INTEGER NOT NULL,
  started INTEGER NOT NULL,
  queue TEXT NOT NULL,
  owner TEXT NOT NULL,
  millicores INTEGER NOT NULL,
  milligpus INTEGER NOT NULL
);
CREATE INDEX attempts_by_end ON attempts (ended);

-- Format 1 knew only each job's latest attempt. One that has no result was not seen to end.
INSERT INTO attempts
SELECT ended, started, queue, owner,
  coalesce(changes ->> '$.request.millicores', common ->> '$.request.millicores'),
  1000 * coalesce(changes ->> '$.request.gpus', common ->> '$.request.gpus', 0)
FROM jobs JOIN submissions ON number = submission
WHERE state IN ('succeeded', 'failed') AND ended > started AND cpu_millis IS NOT NULL AND (lease IS NULL OR lease ->> '$.guest');

-- When jobs were last known to be running, for the attempts whose ends nobody sees.
ALTER TABLE history ADD COLUMN last_seen INTEGER NOT NULL DEFAULT 0;

-- The parts of a job that change after its submission are kept with its other differences.
UPDATE jobs SET changes = json_set(changes, '$.request', json_set(
  coalesce(changes -> '$.request', (SELECT common -> '$.request' FROM submissions WHERE number = submission)),
  '$.memory_mib', memory_mib))
WHERE memory_mib IS NOT NULL;
ALTER TABLE jobs DROP COLUMN memory_mib;

-- Of the latest attempt: the cores that it was kept to, and what ended it.
ALTER TABLE jobs ADD COLUMN cores TEXT;
ALTER TABLE jobs ADD COLUMN cause TEXT;
-- When it came into its state, unless that was at its submission.
ALTER TABLE jobs ADD COLUMN entered INTEGER;
ALTER TABLE jobs ADD COLUMN holds INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN hold_code INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN hold_subcode INTEGER NOT NULL DEFAULT 0;
-- Of all the attempts that have ended.
ALTER TABLE jobs ADD COLUMN ran_millis INTEGER NOT NULL DEFAULT 0;
UPDATE jobs SET entered = coalesce(ended, started), ran_millis = max(0, coalesce(ended - started, 0)) WHERE coalesce(ended, started) IS NOT NULL;
UPDATE jobs SET holds = state = 'held', hold_code = iif(reason = 'submitted on hold', 15, 1) WHERE 'held' IN (state, next_state);

-- A failed job can be retried.
CREATE TRIGGER job_reopened AFTER UPDATE OF ended ON jobs WHEN old.ended IS NOT NULL AND new.ended IS NULL
BEGIN
  UPDATE history SET finished_jobs = finished_jobs - 1;
  UPDATE submissions SET awaited = 0 WHERE number = new.submission;
END;

-- As JSON, if it has any. From this format on, a word of after may start with its kind, as in end:12.
ALTER TABLE submissions ADD COLUMN caps TEXT;
-- The workflow that has made it, and as JSON what it is to that.
ALTER TABLE submissions ADD COLUMN workflow INTEGER;
ALTER TABLE submissions ADD COLUMN step TEXT;
CREATE INDEX submissions_by_workflow ON submissions (workflow, number) WHERE workflow IS NOT NULL;

-- How far a workflow has come is not stored: it follows from the submissions that it has made.
CREATE TABLE workflows (
  number INTEGER PRIMARY KEY,
  definition TEXT NOT NULL
);

-- The time by which the machine is to be empty, while it is being drained.
ALTER TABLE history ADD COLUMN drain_by INTEGER;

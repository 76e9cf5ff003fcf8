"""Handrail's own tables. Add a migration to change them; never edit a released one."""

from handrail.storage.sql import Tables

_PEOPLE_AND_THREADS = """
CREATE TABLE folder (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE people (
    tenant TEXT NOT NULL, user_id TEXT NOT NULL, name TEXT NOT NULL, roles TEXT NOT NULL,
    department TEXT NOT NULL, manager_id TEXT, active INTEGER NOT NULL,
    PRIMARY KEY (tenant, user_id)
);
CREATE INDEX people_by_id ON people (user_id);
CREATE INDEX people_by_manager ON people (tenant, manager_id);

CREATE TABLE threads (
    id TEXT PRIMARY KEY, tenant TEXT NOT NULL, owner TEXT NOT NULL, agent TEXT NOT NULL,
    updated_at TEXT NOT NULL, lease_id TEXT, lease_process TEXT, lease_until TEXT
);
CREATE INDEX threads_by_owner ON threads (tenant, owner, updated_at);
CREATE TABLE dropped_threads (id TEXT NOT NULL, owner TEXT NOT NULL, PRIMARY KEY (id, owner));

CREATE TABLE turns (
    trace_id TEXT PRIMARY KEY, tenant TEXT NOT NULL, thread_id TEXT NOT NULL,
    user_id TEXT NOT NULL, agent TEXT NOT NULL, started_at TEXT NOT NULL, question TEXT NOT NULL,
    prompt_version TEXT NOT NULL, status TEXT NOT NULL, stop_reason TEXT,
    rounds INTEGER NOT NULL DEFAULT 0, input_tokens INTEGER NOT NULL DEFAULT 0,
    output_tokens INTEGER NOT NULL DEFAULT 0, cost_micros BIGINT NOT NULL DEFAULT 0,
    tool_calls INTEGER NOT NULL DEFAULT 0, corrections INTEGER NOT NULL DEFAULT 0,
    widened INTEGER NOT NULL DEFAULT 0, busy_ms INTEGER NOT NULL DEFAULT 0,
    events TEXT NOT NULL DEFAULT '[]', uncounted INTEGER NOT NULL DEFAULT 0, counted TEXT
);
CREATE INDEX turns_to_count ON turns (trace_id) WHERE uncounted = 1;
CREATE INDEX turns_by_thread ON turns (thread_id, started_at);
CREATE INDEX turns_by_time ON turns (tenant, started_at)
"""

_LEDGER = """
CREATE TABLE actions (
    id TEXT PRIMARY KEY, tenant TEXT NOT NULL, requester TEXT NOT NULL, agent TEXT NOT NULL,
    tool TEXT NOT NULL, subject TEXT NOT NULL, state TEXT NOT NULL, revision INTEGER NOT NULL,
    args TEXT NOT NULL, preview TEXT NOT NULL,
    approval TEXT NOT NULL, role TEXT NOT NULL, people INTEGER NOT NULL, votes TEXT NOT NULL,
    escalate_to TEXT, escalate_at TEXT, escalated INTEGER NOT NULL, expires_at TEXT NOT NULL,
    thread_id TEXT NOT NULL, trace_id TEXT NOT NULL, language TEXT NOT NULL,
    question TEXT NOT NULL, evidence TEXT NOT NULL,
    created_at TEXT NOT NULL, decided_at TEXT, decided_by TEXT, reason TEXT NOT NULL,
    result TEXT NOT NULL, process TEXT, running_until TEXT
);
CREATE UNIQUE INDEX one_open_action_per_subject ON actions (subject)
    WHERE state IN ('pending', 'approved', 'running', 'unknown');
CREATE INDEX actions_by_state ON actions (state, tenant, created_at);
CREATE INDEX actions_by_requester ON actions (tenant, requester, created_at);
CREATE INDEX actions_by_decision ON actions (tenant, COALESCE(decided_at, expires_at), id)
    WHERE state <> 'pending';

CREATE TABLE action_turns (
    tenant TEXT NOT NULL, trace_id TEXT NOT NULL, subject TEXT NOT NULL,
    action_id TEXT NOT NULL, thread_id TEXT NOT NULL, owed TEXT,
    PRIMARY KEY (trace_id, subject)
);
CREATE INDEX action_turns_by_thread ON action_turns (thread_id);
CREATE INDEX action_turns_by_action ON action_turns (action_id);
CREATE INDEX action_turns_owed ON action_turns (thread_id) WHERE owed IS NOT NULL;

CREATE TABLE action_steps (
    id SERIAL KEY, tenant TEXT NOT NULL, action_id TEXT NOT NULL, revision INTEGER NOT NULL,
    at TEXT NOT NULL, step TEXT NOT NULL, actor TEXT, detail TEXT NOT NULL,
    announced INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX action_steps_by_action ON action_steps (action_id, id);
CREATE INDEX action_steps_to_announce ON action_steps (id) WHERE announced = 0
"""

_AUDIT_AND_HANDOVERS = """
CREATE TABLE audit (
    id SERIAL KEY, tenant TEXT NOT NULL, at TEXT NOT NULL, trace_id TEXT NOT NULL,
    user_id TEXT NOT NULL, tool TEXT NOT NULL, args_digest TEXT NOT NULL,
    cost_ms INTEGER NOT NULL, result_bytes INTEGER NOT NULL, status TEXT NOT NULL,
    reason TEXT, action_id TEXT, approved_by TEXT
);
CREATE INDEX audit_by_time ON audit (tenant, at);
CREATE INDEX audit_by_user ON audit (tenant, user_id, at);
CREATE INDEX audit_by_tool ON audit (tenant, tool, at);
CREATE INDEX audit_by_status ON audit (tenant, status, at);
CREATE INDEX audit_by_trace ON audit (trace_id);
CREATE UNIQUE INDEX one_effect_per_action ON audit (action_id) WHERE status = 'OK';

CREATE TABLE handovers (
    id SERIAL KEY, tenant TEXT NOT NULL, trace_id TEXT NOT NULL UNIQUE, thread_id TEXT NOT NULL,
    requester TEXT NOT NULL, owner TEXT NOT NULL, state TEXT NOT NULL, reason TEXT NOT NULL,
    summary TEXT NOT NULL, created_at TEXT NOT NULL, closed_at TEXT, closed_by TEXT, note TEXT
);
CREATE INDEX handovers_by_state ON handovers (tenant, state, id)
"""

# Each filter of the inbox and the audit page gets a seek, however few rows match it.
_SEARCH_INDEXES = """
CREATE INDEX pending_by_requester ON actions (tenant, requester, created_at, id)
    WHERE state = 'pending';
CREATE INDEX pending_by_role ON actions (tenant, role, created_at, id)
    WHERE state = 'pending' AND approval = 'role';
CREATE INDEX pending_by_escalation ON actions (tenant, escalate_to, created_at, id)
    WHERE state = 'pending' AND approval = 'role' AND escalated = 1;

DROP INDEX audit_by_user;
DROP INDEX audit_by_tool;
CREATE INDEX audit_by_user ON audit (tenant, user_id, status, at);
CREATE INDEX audit_by_tool ON audit (tenant, tool, status, at);
CREATE INDEX audit_by_user_and_tool ON audit (tenant, user_id, tool, status, at)
"""

# A request names the code that it was made under, and can wait for its system or for other writes.
_TASKS = """
ALTER TABLE actions ADD COLUMN agent_spec TEXT NOT NULL DEFAULT '';
ALTER TABLE actions ADD COLUMN edited INTEGER NOT NULL DEFAULT 0;
ALTER TABLE actions ADD COLUMN waits_for TEXT NOT NULL DEFAULT '[]';
ALTER TABLE actions ADD COLUMN attempts INTEGER NOT NULL DEFAULT 0;
ALTER TABLE actions ADD COLUMN retry_at TEXT;
UPDATE actions SET edited = 1 WHERE revision > 1;
UPDATE actions SET process = NULL WHERE state = 'unknown';
UPDATE actions
    SET agent_spec = COALESCE((SELECT value FROM folder WHERE name = 'agent:' || agent), '')
    WHERE state IN ('pending', 'approved', 'running', 'unknown');
INSERT INTO folder SELECT DISTINCT 'agent:' || agent, '' FROM threads WHERE TRUE
    ON CONFLICT DO NOTHING;

ALTER TABLE threads DROP COLUMN lease_process;
UPDATE threads SET lease_id = NULL WHERE lease_id IS NOT NULL;
UPDATE turns SET status = 'fallback', stop_reason = 'interrupted', uncounted = 1
    WHERE status = 'running';
CREATE INDEX turns_unfinished ON turns (thread_id) WHERE status = 'running'
"""

# A hand-over can be taken. Requests are found by who decided them, and the log's rows by what they
# are about. Requests that earlier releases ended without a row in the log get one.
_SEARCH = """
ALTER TABLE handovers ADD COLUMN lease_by TEXT;
ALTER TABLE handovers ADD COLUMN lease_until TEXT;

CREATE INDEX action_steps_by_decider ON action_steps (tenant, actor, id, action_id, step)
    WHERE step NOT IN ('requested', 'corrected', 'withdrawn') AND actor IS NOT NULL;
CREATE INDEX actions_by_tool ON actions (tenant, tool);
CREATE INDEX actions_by_agent ON actions (tenant, agent);
CREATE INDEX decided_by_role ON actions (tenant, role, COALESCE(decided_at, expires_at), id)
    WHERE state <> 'pending' AND approval = 'role';
CREATE INDEX decided_by_escalation
    ON actions (tenant, escalate_to, COALESCE(decided_at, expires_at), id)
    WHERE state <> 'pending' AND approval = 'role' AND escalated = 1;

CREATE TABLE audit_subjects (
    subject TEXT NOT NULL, audit_id INTEGER NOT NULL, PRIMARY KEY (subject, audit_id)
);
CREATE INDEX audit_by_action ON audit (action_id, at) WHERE action_id IS NOT NULL;
INSERT INTO audit (
    tenant, at, trace_id, user_id, tool, args_digest, cost_ms, result_bytes, status, reason,
    action_id
) SELECT
    tenant, COALESCE(decided_at, expires_at), trace_id, requester, tool, '{}', 0, 0, 'BIZ_FAIL',
    state, id
FROM actions WHERE state IN ('rejected', 'withdrawn', 'expired') AND NOT EXISTS (
    SELECT 1 FROM audit WHERE audit.action_id = actions.id AND audit.reason = actions.state
) ORDER BY created_at
"""

# A request can repeat another, so a task may have several for one subject. Only the tool's code
# could work out an older request's subject anew, so it is left empty and compared with every call.
_INTENT = """
DROP INDEX one_open_action_per_subject;
ALTER TABLE actions ADD COLUMN edited_subject TEXT;
ALTER TABLE actions ADD COLUMN repeats TEXT;
ALTER TABLE actions ADD COLUMN ended_at TEXT;
UPDATE actions SET subject = '', ended_at = CASE
    WHEN state IN ('pending', 'approved', 'running', 'unknown') THEN NULL
    ELSE COALESCE((SELECT MAX(at) FROM audit WHERE action_id = actions.id), decided_at, created_at)
END;
CREATE INDEX actions_by_subject ON actions (subject, tenant, requester, ended_at);
CREATE INDEX actions_by_edited_subject ON actions (edited_subject) WHERE edited_subject IS NOT NULL;
CREATE INDEX actions_by_end ON actions (tenant, requester, ended_at, created_at);
CREATE UNIQUE INDEX one_repeat_per_action ON actions (repeats) WHERE repeats IS NOT NULL;

CREATE TABLE action_links (
    tenant TEXT NOT NULL, trace_id TEXT NOT NULL, action_id TEXT NOT NULL, thread_id TEXT NOT NULL,
    part TEXT NOT NULL, unsent TEXT, owed TEXT,
    PRIMARY KEY (trace_id, action_id)
);
INSERT INTO action_links SELECT
    MIN(actions.tenant), action_turns.trace_id, action_id, MIN(action_turns.thread_id),
    MAX(CASE WHEN actions.thread_id IN ('', action_turns.thread_id) THEN 'owns' ELSE 'follows' END),
    CAST(NULL AS TEXT), MAX(owed)
FROM action_turns JOIN actions ON actions.id = action_id GROUP BY action_turns.trace_id, action_id;
DROP TABLE action_turns;
ALTER TABLE action_links RENAME TO action_turns;
CREATE INDEX action_turns_by_thread ON action_turns (thread_id);
CREATE INDEX action_turns_by_action ON action_turns (action_id);
CREATE INDEX action_turns_owed ON action_turns (thread_id) WHERE owed IS NOT NULL
"""

# Policy gets a memory: budgets, freezes and cover. The audit log gets its hash chain.
_CONTROLS = """
ALTER TABLE actions ADD COLUMN covered TEXT NOT NULL DEFAULT '{}';
ALTER TABLE actions ADD COLUMN grounds TEXT NOT NULL DEFAULT '[]';
ALTER TABLE actions ADD COLUMN origins TEXT NOT NULL DEFAULT '[]';
ALTER TABLE actions ADD COLUMN frozen_at TEXT;

CREATE TABLE budget_pools (
    pool TEXT PRIMARY KEY, tenant TEXT NOT NULL, total TEXT NOT NULL, at TEXT NOT NULL,
    budgets TEXT NOT NULL
);
CREATE INDEX budget_pools_by_time ON budget_pools (tenant, at);
CREATE TABLE budget_shares (
    id SERIAL KEY, tenant TEXT NOT NULL, pool TEXT NOT NULL, at TEXT NOT NULL,
    action_id TEXT NOT NULL, revision INTEGER NOT NULL, amount TEXT NOT NULL, total TEXT NOT NULL,
    given_back INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX budget_shares_by_pool ON budget_shares (pool, at, id);
CREATE INDEX budget_shares_given_back ON budget_shares (pool, given_back, at) WHERE given_back = 1;
CREATE INDEX budget_shares_by_action ON budget_shares (action_id);

CREATE TABLE freezes (
    tenant TEXT NOT NULL, agent TEXT NOT NULL, tool TEXT NOT NULL, by_user TEXT NOT NULL,
    reason TEXT NOT NULL, at TEXT NOT NULL, PRIMARY KEY (tenant, agent, tool)
);
CREATE TABLE covers (
    tenant TEXT NOT NULL, giver TEXT NOT NULL, role TEXT NOT NULL, taker TEXT NOT NULL,
    until TEXT NOT NULL, PRIMARY KEY (tenant, giver, role)
);
CREATE INDEX covers_by_taker ON covers (tenant, taker);
CREATE TABLE audit_seals (id BIGINT PRIMARY KEY, hash TEXT NOT NULL)
"""

# The first release noted where a shipped agent's code was. A shipped agent now has no spec.
_FIRST_SPECS = """(
    'handrail.desk:desk', 'handrail.desk.agent:desk',
    'handrail.dispatch:dispatch', 'handrail.dispatch.agent:dispatch',
    'handrail.moderation:moderation', 'handrail.moderation.agent:moderation'
)"""
_SHIPPED_SPECS = f"""
UPDATE folder SET value = '' WHERE name LIKE 'agent:%' AND value IN {_FIRST_SPECS};
UPDATE actions SET agent_spec = '' WHERE agent_spec IN {_FIRST_SPECS}
"""

# A request is undone once: at most one undo of it is open, unknown or done.
_UNDO = """
ALTER TABLE actions ADD COLUMN undoes TEXT;
CREATE UNIQUE INDEX actions_undone_once ON actions (undoes) WHERE undoes IS NOT NULL
    AND state IN ('pending', 'approved', 'running', 'unknown', 'done')
"""

# Digests of what OpenAI's clients sent and got, by which their threads are found again.
_COMPLETIONS = """
CREATE TABLE completions (
    trace_id TEXT PRIMARY KEY, tenant TEXT NOT NULL, thread_id TEXT NOT NULL, at TEXT NOT NULL,
    asked TEXT NOT NULL, answer TEXT, history TEXT, holder TEXT, held_until TEXT
);
CREATE INDEX completions_by_question ON completions (asked);
CREATE INDEX completions_by_answer ON completions (answer, at);
CREATE INDEX completions_by_thread ON completions (thread_id)
"""

# What is searched gets a column of folded words, which the first search fills for older rows. The
# log's subjects are noted again in that form.
_WORDS = """
ALTER TABLE actions ADD COLUMN words TEXT;
ALTER TABLE handovers ADD COLUMN words TEXT;
ALTER TABLE people ADD COLUMN words TEXT;
ALTER TABLE turns ADD COLUMN words TEXT;
CREATE INDEX actions_to_fold ON actions (id) WHERE words IS NULL;
CREATE INDEX handovers_to_fold ON handovers (id) WHERE words IS NULL;
CREATE INDEX turns_to_fold ON turns (trace_id) WHERE words IS NULL;
DELETE FROM audit_subjects;
DELETE FROM folder WHERE name = 'audit_subjects_up_to';

ALTER TABLE people ADD COLUMN provided_name TEXT;
ALTER TABLE threads ADD COLUMN stopped_lease TEXT;
ALTER TABLE turns ADD COLUMN deleted_at TEXT
"""

_TURN_TEXTS = """
CREATE TABLE turn_texts (
    thread_id TEXT NOT NULL, digest TEXT NOT NULL, tenant TEXT NOT NULL, text TEXT NOT NULL,
    PRIMARY KEY (thread_id, digest)
)
"""

# The `iat`, or else the `exp`, of the newest token in which a provider stated a person's roles.
_TOKEN_AGE = """
ALTER TABLE people ADD COLUMN token_issued DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE people ADD COLUMN token_expires DOUBLE PRECISION NOT NULL DEFAULT 0
"""

CORE_TABLES = Tables(
    "handrail",
    {
        "001_people_and_threads": _PEOPLE_AND_THREADS,
        "002_ledger": _LEDGER,
        "003_audit_and_handovers": _AUDIT_AND_HANDOVERS,
        "004_search_indexes": _SEARCH_INDEXES,
        "005_tasks": _TASKS,
        "006_search": _SEARCH,
        "007_intent": _INTENT,
        "008_controls": _CONTROLS,
        "009_shipped_specs": _SHIPPED_SPECS,
        "010_undo": _UNDO,
        "011_completions": _COMPLETIONS,
        "012_words": _WORDS,
        "013_turn_texts": _TURN_TEXTS,
        "014_token_age": _TOKEN_AGE,
    },
)

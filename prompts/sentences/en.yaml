progress.thinking: Thinking…
progress.slow: The model is slow to answer. Still waiting…
progress.retry: The model didn't answer. Trying again ({attempt} of {attempts})…
progress.tool: Running {tool}…

waiting.role: "Waiting for approval: {summary} (request {ref})."
waiting.requester: "Waiting for your confirmation: {summary} (request {ref})."
waiting.frozen: "Held, and not carried out: {summary} (request {ref}). {freeze} It needs a person's approval once the freeze is lifted."
waiting.running: "Approved and under way: {summary} (request {ref})."
waiting.system: "Approved, but not carried out yet: {summary} (request {ref}). It waits for its system to come back, and will be tried again.{reason}"
waiting.earlier: "Waiting for the steps before it: {summary} (request {ref})."

receipt.done: "Done: {summary}. {approval} (request {ref}).{quote}"
receipt.accepted: "Accepted by the service, which has not said how it ends: {summary}. {approval} (request {ref}).{quote}"
receipt.rejected: "Rejected by {decided_by}, and not carried out: {summary} (request {ref}).{reason}"
receipt.denied: "Denied by policy, and not carried out: {summary} (request {ref}).{reason}"
receipt.covering: "{people}, covering for {absent}"
receipt.expired: "Expired with no decision, and not carried out: {summary} (request {ref})."
receipt.withdrawn: "Withdrawn, and not carried out: {summary} (request {ref})."
receipt.stale: "Stale, and not carried out: {summary} (request {ref}). Things changed after it was requested.{reason}"
receipt.failed: "Failed, and nothing was changed: {summary} (request {ref}).{reason}"
receipt.unknown: "Outcome unknown: {summary} (request {ref}). It may or may not have happened. It won't be tried again until that is settled.{reason}"
excerpt: "{start}… (the first {shown:,} of {total:,} characters)"
diff.unchanged: "{count:,} unchanged lines are not shown"
receipt.quote: " The tool said: {words}"
receipt.undo: "{summary} (undoing request {earlier})"
receipt.repeat: "{summary} (once more, after request {earlier})"
receipt.refused: "A call of {tool} was refused, and changed nothing.{reason}"
receipt.not_new: "Nothing new was done. The earlier request: {receipt}"
receipt.resent: "This message was sent before, so nothing new was requested. If you want it once more, say so. As of {now}:"
receipt.link: "Request {ref}: {url}"
receipt.unsent: "A further call was not sent, as it matches request {ref} ({state}): {summary}. If you meant it as one more, say so."
receipt.reason: " Reason: {reason}"
receipt.approved_by: Approved by {people}
receipt.edited_by: Approved by {people}, after an edit
receipt.by_policy: Policy needed no approval
receipt.not_on_record: No approval is on record, as the request was restored from a backup

tally: "{count} requests: {parts}."
tally.comma: ", "
tally.waiting: "{count} waiting"
tally.done: "{count} done"
tally.accepted: "{count} accepted"
tally.failed: "{count} failed"
tally.unknown: "{count} unknown"
tally.rejected: "{count} rejected"
tally.denied: "{count} denied"
tally.expired: "{count} expired"
tally.withdrawn: "{count} withdrawn"
tally.stale: "{count} stale"

state.pending: pending
state.approved: approved, not yet carried out
state.running: under way
state.done: done
state.failed: failed
state.unknown: outcome unknown
state.rejected: rejected
state.expired: expired
state.withdrawn: withdrawn
state.stale: stale

intent.ambiguous: "Not requested: this may be a retry of request {ref} ({state}): {summary}. To do it once more on purpose, ask for a repeat of {ref}, or give a new key."
intent.twice_in_reply: "Not requested: request {ref} has just been made for the same: {summary}."
intent.several_open: "Not requested: several open requests are for the same, such as {ref}. Say which one this replaces, or give a new key."
intent.key_reused: "Not requested: this key belongs to request {ref} ({state}), which has other arguments: {summary}. Use a new key for a new write."
intent.no_such_request: "You have no request {ref} with this agent."
intent.repeat_and_replace: A call can repeat a request or replace one, but not both.
intent.repeated_already: "Not requested: that request has already been repeated, with other arguments, as {ref} ({state}): {summary}. To go on, repeat {ref}."
intent.repeat_of_open: "Not requested: request {ref} has not ended ({state}), so it can't be repeated yet."
intent.repeat_of_other: "Not requested: request {ref} was for something else, so this is no repeat of it: {summary}."
intent.rejected_in_task: "Not requested again: request {ref} was rejected: {summary}."
intent.replace_other_tool: "Not replaced: request {ref} ({state}) is for another tool: {summary}. Withdraw it, and ask anew."
intent.open_already: "Not replaced: request {ref} ({state}) is already for those arguments: {summary}."
intent.too_late: "Request {ref} can no longer be changed or withdrawn ({state}): {summary}."
intent.undone_already: "Not requested: someone has already asked to undo request {ref}."
intent.is_an_undo: "Not requested: request {ref} is an undo, which can't be changed or repeated."
intent.open_elsewhere: "Not requested: the same is open under another agent, other code or another destination, as request {ref} ({state}): {summary}."
intent.task_elsewhere: "Request {ref} was first asked for in another conversation, and its further steps go on there. If you want any here, ask for them again."

ground.budget_sum: "Over a budget: {used} of {max}{unit} used in the last {hours} hours ({sum}, for {whose})."
ground.budget_count: "Over a budget: {used} of {max} requests used in the last {hours} hours (for {whose})."
ground.origin_text: "{value} ({argument}) stands only in free text that {tool} returned, where anyone may have put it."
ground.origin_nowhere: "{value} ({argument}) comes from neither the user nor any result."
ground.freeze: "Writes are frozen by {by} ({reason})."
ground.freeze_lifted: "It was held while {by} had frozen writes ({reason})."
ground.policy: Policy now asks for more than this request had got.
ground.front_end: It came through a chat front end, which also sends messages that nobody typed.
ground.sent_before: The same message once asked for request {ref}.

why.policy_fault: The approval policy has a fault. An engineer should run `handrail policy check`.
why.unavailable: The system behind it was unavailable.
why.broken_constraint: "It would break a rule of the database ({cause})."
why.tool_gone: The tool no longer exists in that form.
why.no_longer_allowed: The requester no longer has the right to do this.
why.not_allowed: The requester's role does not allow this.
why.facts_changed: "These are no longer as approved: {names}."
why.never_arrived: The other system has no record of it.
why.never_came_back: The system behind it was still unavailable at the deadline.
why.approver_gone: Someone who approved it no longer has the right to.
why.earlier_not_done: It was to follow request {ref}, which was not carried out as asked.
why.other_destination: It was requested for {approved}, and this process is set up to send it elsewhere. Only one that is set up for that destination can handle it.
why.agent_missing: Its agent's code can't be loaded. An engineer should run `handrail doctor`.

answer.left_out_figure: (I left out a part, marked […], as I couldn't confirm it from the data.)
answer.left_out_claim: (I left out a part, marked […], as it reported a change that the records don't show.)
answer.partial_list: (Only {shown} of {total} are shown. Narrow the request to see the rest.)
answer.partial_text: (A result was cut or may have more pages, so this may be incomplete.)

pause.also_open: "Also open in this conversation:\n{requests}"
pause.confirm: That approval named no request, so it may have been meant for an earlier one. To approve this one, submit its arguments unchanged as an edit, or send its id.
pause.sent_before: The very same resume has come before, so it was not taken again. To send it anew, give the decision a `message` of your own.
pause.needs_id: That decision named no request, so it may have been meant for another agent's. Send it with the request's `id`.
pause.tick: Carry this out
pause.declined: Declined when asked to confirm it.
pause.malformed: 'That was not a decision ({fault}). Send {{"decisions": [{{"type": "approve", "id": "{ref}"}}]}}. The other types are "reject", with "message", and "edit", with "edited_action": {{"name": …, "args": …}}.'

notice.left_out: I can only read text, so the image or file in your message was left out.
task.goes_on: Going on with your earlier request.
task.no_model: The assistant couldn't be reached afterwards. If you asked for further steps, ask for those again.
fallback.found: "What I found:"
fallback.more: … and {count} more
fallback.ticket: I have passed this to a person as ticket {number}.

local.unsure: I'm not sure that I understood. This is the closest that I found; if it isn't what you meant, please put it another way.
local.topics: "I'm a small local model, and can only help with these: {topics}."
local.withheld: "I have changed nothing. If you want “{write}”, ask for it outright and say which one, by its number. It requires: {requires}"
local.cannot_change: I can't make that change, so nothing has changed.
local.which: Which one do you mean? Please give the id.
local.failed: "That didn't work. {why}"
local.closest: (These are the closest matches, and may not answer your question.)
local.this_year: (I understood no period in your question, so this is the year to date.)
local.glossary: true=yes false=no general=reaching_a_person
local.asked_of: "{label} for {subject}: {value}."
local.record_of: "This is the record for {subject}:"
local.by_code: (The wording is Handrail's code, from the tools' results. The local model only helps to choose the tools.)
local.none: none found.
local.anything_else: If anything remains to be done, please ask for it.
local.most_amount: "The largest of those found: {row}"
local.least_amount: "The smallest of those found: {row}"
local.most_date: "The latest of those found: {row}"
local.least_date: "The earliest of those found: {row}"

stop.round_limit: I stopped, as I reached the limit on steps for one question.
stop.tool_call_limit: I stopped, as I reached the limit on calls to one tool.
stop.repetition: I stopped, as I was repeating myself.
stop.output_limit: I stopped, as my reply ran over the limit on length.
stop.token_limit: I stopped, as I reached the limit on tokens for one question.
stop.cost_limit: I stopped, as I reached the limit on cost for one question.
stop.history_limit: I stopped, as this question and its results are more than the model can read. Please ask for less at a time.
stop.message_too_long: That message is over the limit of {message_chars} characters. Please shorten it.
stop.empty_message: That message has no text. What would you like to know?
stop.turn_timeout: I stopped, as this question ran out of time.
stop.unsupported_figure: I withheld my answer, as it held something that I couldn't trace to the data.
stop.unsupported_claim: I withheld my answer, as it reported a change that the records don't show.
stop.invalid_output: I withheld my answer, as it didn't pass the checks on its form.
stop.empty_reply: The model gave no answer.
stop.refusal: The model declined to answer.
stop.handed_over: This needs a person.
stop.model_unavailable: The model is unavailable at the moment. Please try again later.
stop.model_timeout: The model took too long to reply. Please try again later.
stop.model_bad_key: The model's provider refused the API key. An engineer must check HANDRAIL_API_KEY.
stop.model_unpaid: The account with the model's provider is unpaid or out of credit.
stop.model_bad_request: The model's provider refused the request. An engineer should run `handrail doctor`.
stop.content_filter: The provider's content filter refused this exchange. It won't be sent again; please rephrase.
stop.policy_fault: No request can be made now, as the approval policy has a fault. An engineer should run `handrail policy check`.
stop.write_limit: I stopped, as I reached the limit of {writes} changes for one question. Please ask for fewer at a time.
stop.interrupted: I was interrupted before I could answer. Please ask again.
stop.cancelled: I stopped, as this question was cancelled.
stop.internal_error: I stopped on an internal error, which has been logged.

refused.no_request: "There is no request {ref!r}."
refused.changed: "{ref} has changed meanwhile. Look at it again."
refused.edited: "{asked} has been edited by {who}. Look at it again: it is now {ref}."
refused.approved: "{ref} was already approved by {who} ({state})."
refused.let_through: "{ref} was already approved by policy ({state})."
refused.rejected: "{ref} was already rejected by {who}."
refused.withdrawn: "{ref} was already withdrawn by {who}."
refused.expired: "{ref} expired with no decision."
refused.denied: "{ref} was denied by policy, so nobody can approve it."
refused.restored: "{ref} is {state}: it was open when a backup was made."
refused.voted: "You have already approved {ref}. It needs another person."
refused.requester_withdraws: "Only its requester can withdraw a request."
refused.requester_confirms: "Only its requester can confirm this request."
refused.own_request: "You can't decide your own request, but you can withdraw it."
refused.role_decides: "Only someone with the role {role} can decide this request."
refused.decider_edits: "Only someone who can decide a request can edit it."
refused.no_edit: "{ref} can't be edited. {why}"
refused.edit_refused: "The edit was refused: {why}"
refused.denies: "Policy denies these arguments. {why}"
refused.twin: "Request {ref} ({state}) is already for those arguments."
refused.long_reason: "A reason is at most {most} characters."
refused.approver_settles: "Only an approver, and not its requester, can settle a request."
refused.not_unknown: "{ref} is {state}, so there is nothing to settle."
refused.settled_done: "{who} has already settled {ref}: it happened."
refused.settled_failed: "{who} has already settled {ref}: it did not happen."
refused.can_land: "{ref} can still land, until {until}. Look in the other system again after that, and only then say that it did not happen."
refused.still_running: "{ref} can still land, until {until} at least, as its call is still running. Look in the other system again after that, and only then say that it did not happen."
refused.no_ticket: "There is no {noun} {number!r}."
refused.taken: "{who} is looking at {number}."
refused.already_closed: "{number} is already closed."
refused.already_open: "{number} is already open."
refused.closed_by: "{who} has already closed {number}."
refused.not_your_handover: "Only its owner or an approver takes or closes a hand-over."
refused.freeze_reason: "Give a reason of 1 to {most} printable characters."
refused.server_fault: "The server met an unexpected error. Its log says where."
refused.no_freeze: "No such freeze stands. Frozen now: {others}."
refused.approver_freezes: "Only an approver can {verb} writes."
refused.not_your_role: "You don't hold the role {role!r}, so you can't hand it over."
refused.no_colleague: "There is no active user {user!r} in your tenant."
refused.cover_self: "Name a colleague, not yourself."
refused.cover_ends: "Cover ends in the future, and within {days} days."
refused.many_ids: "Search for at most {most} ids at once."
refused.many_people: "{count} people have {text!r} in their name. Write more of it."
refused.no_date: "{text!r} is not a date such as 2026-01-31, or a time."
refused.no_zone: "{text!r} is not a time zone such as Asia/Shanghai."
refused.overseers: "Only the roles approver and auditor see this."
refused.own_rows: "You can see only your own rows of the audit log."
refused.no_turn: "There is no turn {trace_id!r}."
refused.no_chat: "There is no such chat."
refused.turn_running: "This conversation has a turn running. Delete it again after that."
refused.message_id: "Another message in this chat has that id."
refused.no_agent: "There is no agent {name!r}: use {known}."
refused.no_write_tool: "There is no write tool {name!r}. There are: {known}."
refused.other_agent: "This chat is with the agent {agent}. Start a new one."
refused.turn_failed: "The turn failed. The server's log says why."
refused.undo_edited: "{ref} is an undo, so it can't be edited. Approve or reject it."
refused.other_site: "This request came from another site's page. Behind a proxy, set HANDRAIL_PUBLIC_URL."
refused.no_cursor: "That cursor is not the `next` of an earlier page."
refused.bad_token: "That token is unknown, expired or revoked."

invalid.arguments: "Invalid arguments. {why}."
invalid.missing: "{field} is required."
invalid.extra_forbidden: "There is no field {field}."
invalid.too_short: "{field} needs a length of at least {min_length}."
invalid.too_long: "{field} can have a length of at most {max_length}."
invalid.string_pattern_mismatch: "{field} is not in the right form."
invalid.string: "{field} must be text."
invalid.int: "{field} must be a whole number."
invalid.float: "{field} must be a number."
invalid.decimal: "{field} must be a number."
invalid.greater_than: "{field} must be above {gt}."
invalid.greater_than_equal: "{field} must be at least {ge}."
invalid.less_than: "{field} must be below {lt}."
invalid.less_than_equal: "{field} must be at most {le}."
invalid.literal_error: "{field} must be {expected}."
invalid.enum: "{field} must be {expected}."
invalid.other: "{field}: {why}."

notify.request.title: Approval needed
notify.escalation.title: Escalated, and still waiting for approval
notify.outcome.title: A request has ended
notify.handover.title: A person is needed
notify.denials.title: Repeated denials
notify.request.titles: "{count} requests need approval"
notify.escalation.titles: "{count} requests were escalated, and still wait for approval"
notify.outcome.titles: "{count} requests have ended"
notify.more: And {count} more.
notify.test.title: A test
notify.test: Notifications for the channel {channel} will arrive here.
notify.request: "Request {ref} from {who}, open until {deadline}: {summary}."
notify.handover: The assistant passed a question from {who} to a person, as ticket {number}.
notify.denials: "{who} was denied {count} times within {minutes} minutes."

undo.refused: "Request {ref} can't be undone. {why}"
undo.not_done: It is not known to have been carried out.
undo.no_way: Its tool has no way to reverse it.
write.unsent_nulls: "{summary} (not set or changed: {fields})"
undo.no_before: The old values are not known in a form that can be sent back.
undo.moved_on: "These have changed since the first request: {names}."
plan.more: "{count:,} more: see them in the console, or with `handrail approvals show {ref}`."
plan.generated: (set by the database)

mcp.changed: "The MCP server no longer offers {tool} in this form."
mcp.turned_away: "The MCP server turned the request away (HTTP {status})."
mcp.unreachable: The MCP server could not be reached.
api.no_credentials: The credentials could not be fetched.
api.unreachable: The service could not be reached.
policies.missing: The folder of policy documents is missing.

sql.insert: "Add {rows} to {table}"
sql.update: "Change {names} in {rows} of {table}"
sql.delete: "Delete {rows} from {table}"
sql.row: 1 row
sql.rows: "{count:,} rows"
sql.unseen: It may cascade to tables that the database account is not shown.
sql.refused: "The statement was refused: {cause}."
sql.unavailable: The database is busy or out of reach.
sql.not_yours: That would reach rows of {table} that are not the requester's.
sql.moved_on: "This row of {table} has changed since: {key}."
sql.other_columns: The columns of {table} have changed since.
sql.more_effects: "It would now do more than was shown. {effect}"
sql.trigger: "It fires the trigger {name}, which may change {tables}."
sql.cascade: "It cascades to the rows of {table} that refer to these."
sql.hidden: It deletes hidden columns, whose values are not stored.
sql.reverse_fires: "Reversing it would do more. {effect}"
sql.key_unknown: The keys that the database gave the new rows were not recorded.

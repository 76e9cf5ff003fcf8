progress.thinking: 正在思考…
progress.slow: 模型响应较慢，仍在等待…
progress.retry: 模型没有响应，正在重试（第 {attempt} 次，共 {attempts} 次）…
progress.tool: 正在执行 {tool}…

waiting.role: 等待审批：{summary}（申请 {ref}）。
waiting.requester: 等待您确认：{summary}（申请 {ref}）。
waiting.frozen: 已暂停，未执行：{summary}（申请 {ref}）。{freeze}解除冻结后，还需要人工批准。
waiting.running: 已批准，正在执行：{summary}（申请 {ref}）。
waiting.system: 已批准，尚未执行：{summary}（申请 {ref}）。正在等待相关系统恢复，届时会自动重试。{reason}
waiting.earlier: 等待前面的步骤完成：{summary}（申请 {ref}）。

receipt.done: 已完成：{summary}。{approval}（申请 {ref}）。{quote}
receipt.accepted: 对方服务已受理，尚未告知结果：{summary}。{approval}（申请 {ref}）。{quote}
receipt.rejected: 已被 {decided_by} 驳回，未执行：{summary}（申请 {ref}）。{reason}
receipt.denied: 规则不允许，未执行：{summary}（申请 {ref}）。{reason}
receipt.covering: "{people}（代 {absent} 审批）"
receipt.expired: 审批超时，未执行：{summary}（申请 {ref}）。
receipt.withdrawn: 已撤回，未执行：{summary}（申请 {ref}）。
receipt.stale: 申请已失效，未执行：{summary}（申请 {ref}）。提交后情况发生了变化。{reason}
receipt.failed: 执行失败，未做任何更改：{summary}（申请 {ref}）。{reason}
receipt.unknown: 结果未知：{summary}（申请 {ref}）。操作可能已生效，也可能没有；核实之前不会重试。{reason}
excerpt: "{start}…（共 {total:,} 个字符，仅显示前 {shown:,} 个）"
diff.unchanged: "未显示 {count:,} 行未改动的内容"
receipt.quote: 工具返回：{words}
receipt.undo: "{summary}（还原申请 {earlier}）"
receipt.repeat: "{summary}（在申请 {earlier} 之后再做一次）"
receipt.refused: 对 {tool} 的调用被拒绝，未做任何更改。{reason}
receipt.not_new: 这次没有执行新的操作。此前的申请：{receipt}
receipt.resent: "这条消息之前发送过，因此没有提出新的申请。如需再做一次，请直接说明。截至 {now}："
receipt.link: "申请 {ref}：{url}"
receipt.unsent: 有一次调用没有提交，因为它与申请 {ref}（{state}）相同：{summary}。如果您确实要再做一次，请告诉我。
receipt.reason: 原因：{reason}
receipt.approved_by: 审批人：{people}
receipt.edited_by: 经修改后批准，审批人：{people}
receipt.by_policy: 按规则免审批
receipt.not_on_record: 该申请恢复自备份，没有审批记录

tally: 共 {count} 项申请：{parts}。
tally.comma: ，
tally.waiting: "{count} 项等待中"
tally.done: "{count} 项已完成"
tally.accepted: "{count} 项已受理"
tally.failed: "{count} 项失败"
tally.unknown: "{count} 项结果未知"
tally.rejected: "{count} 项被驳回"
tally.denied: "{count} 个被规则禁止"
tally.expired: "{count} 项已超时"
tally.withdrawn: "{count} 项已撤回"
tally.stale: "{count} 项已失效"

state.pending: 待审批
state.approved: 已批准，尚未执行
state.running: 正在执行
state.done: 已完成
state.failed: 执行失败
state.unknown: 结果未知
state.rejected: 已驳回
state.expired: 审批超时
state.withdrawn: 已撤回
state.stale: 已失效

intent.ambiguous: 未提交：这可能只是申请 {ref}（{state}）的重试：{summary}。如果确实要再做一次，请指明重复 {ref}，或使用新的 key。
intent.twice_in_reply: 未提交：刚刚已为同一事项提交了申请 {ref}：{summary}。
intent.several_open: 未提交：同一事项已有多个未结束的申请，例如 {ref}。请指明要替换哪一个，或使用新的 key。
intent.key_reused: 未提交：这个 key 属于申请 {ref}（{state}），而它的参数不同：{summary}。新的操作请使用新的 key。
intent.no_such_request: 您在这个智能体下没有申请 {ref}。
intent.repeat_and_replace: 一次调用只能重复或替换一个申请，不能两者兼有。
intent.repeated_already: 未提交：该申请已经以其他参数重复过，即 {ref}（{state}）：{summary}。如需继续，请重复 {ref}。
intent.repeat_of_open: 未提交：申请 {ref} 尚未结束（{state}），暂时不能重复。
intent.repeat_of_other: 未提交：申请 {ref} 针对的是其他事项，不能算作重复：{summary}。
intent.rejected_in_task: 未再次提交：申请 {ref} 已被驳回：{summary}。
intent.replace_other_tool: 未替换：申请 {ref}（{state}）使用的是另一个工具：{summary}。请先撤回，再重新申请。
intent.open_already: 未替换：申请 {ref}（{state}）的参数与此相同：{summary}。
intent.too_late: 申请 {ref} 已无法修改或撤回（{state}）：{summary}。
intent.undone_already: "未提交：已有人申请还原 {ref}。"
intent.is_an_undo: "未提交：申请 {ref} 是一次还原，不能修改或重复。"
intent.open_elsewhere: 未提交：同一事项在另一个智能体、另一份代码或另一个目标地址下已有申请 {ref}（{state}）：{summary}。
intent.task_elsewhere: 申请 {ref} 最初是在另一个对话中提出的，后续步骤会在那里继续。如需在这里继续，请再说一次。

ground.budget_sum: 超出额度：过去 {hours} 小时已用 {used}，上限 {max}{unit}（{sum}，{whose}）。
ground.budget_count: 超出额度：过去 {hours} 小时已用 {used} 次，上限 {max} 次（{whose}）。
ground.origin_text: "{value}（{argument}）只出现在 {tool} 返回的自由文本里，任何人都可能写入这段文字。"
ground.origin_nowhere: "{value}（{argument}）既不是用户提供的，也不在任何查询结果里。"
ground.freeze: "{by} 已冻结写操作（{reason}）。"
ground.freeze_lifted: "{by} 冻结写操作期间（{reason}），这个申请被暂停过。"
ground.policy: 现行规则要求的审批多于这个申请已获得的审批。
ground.front_end: 它来自聊天前端，而前端也会自行发送并非用户输入的消息。
ground.sent_before: 同一条消息曾提出过申请 {ref}。

why.policy_fault: 审批规则有误，请工程师运行 `handrail policy check`。
why.unavailable: 相关系统暂时不可用。
why.broken_constraint: "这会违反数据库的约束（{cause}）。"
why.tool_gone: 该工具已下线或已变更。
why.no_longer_allowed: 申请人已不再有此权限。
why.not_allowed: 申请人的角色无权执行此操作。
why.facts_changed: 以下内容与审批时不同：{names}。
why.never_arrived: 对方系统没有这条记录。
why.never_came_back: 直到截止时间，相关系统仍不可用。
why.approver_gone: 有审批人已不再有审批权限。
why.earlier_not_done: 它应在申请 {ref} 之后执行，而该申请未按原样完成。
why.other_destination: 该申请的目标是 {approved}，而当前进程配置的是其他目标。只有配置了该目标的进程才能处理。
why.agent_missing: 无法加载该智能体的代码，请工程师运行 `handrail doctor`。

answer.left_out_figure: （标有 […] 的内容无法用数据核实，已略去。）
answer.left_out_claim: （标有 […] 的内容声称的操作与记录不符，已略去。）
answer.partial_list: （共 {total} 条，仅显示 {shown} 条。缩小范围可查看其余内容。）
answer.partial_text: （查询结果已被截断或可能还有后续页，以上内容可能不完整。）

pause.also_open: "本对话中还有未结束的申请：\n{requests}"
pause.confirm: 这次批准没有指明申请，可能针对的是之前的申请。如要批准本申请，请以“修改”方式原样提交参数，或附上申请 id。
pause.sent_before: 完全相同的答复之前已提交过，因此没有再次采纳。如需重新提交，请在决定中加上你自己的 `message`。
pause.needs_id: 这个决定没有指明申请，可能针对的是另一个智能体的申请。请附上申请的 `id` 后重新提交。
pause.tick: 确认执行
pause.declined: 在确认时被拒绝。
pause.malformed: '无法识别该决定（{fault}）。请发送 {{"decisions": [{{"type": "approve", "id": "{ref}"}}]}}。其他类型："reject"（附 "message"）和 "edit"（附 "edited_action": {{"name": …, "args": …}}）。'

notice.left_out: 我只能阅读文字，消息中的图片或文件已略去。
task.goes_on: 继续处理您之前的请求。
task.no_model: 之后未能连接到助手。如果还有后续步骤，请再说一次。
fallback.found: 已查到的信息：
fallback.more: ……另有 {count} 条
fallback.ticket: 已转人工处理，工单号 {number}。

local.unsure: 我不确定是否理解了您的意思。以下是最接近的结果；如果不对，请换个说法。
local.topics: "我是本地小模型，只能帮您处理这些：{topics}。"
local.withheld: "我没有做任何更改。如需“{write}”，请直接提出，并用编号指明是哪一条。所需条件：{requires}"
local.cannot_change: 这项操作我办不了，没有做任何更改。
local.which: 请问是哪一位？请告诉我用户 ID。
local.failed: "未能办理。{why}"
local.closest: （以上是最接近的检索结果，未必能回答您的问题。）
local.this_year: （未识别到时间范围，以上为今年至今的数据。）
# Common names of fields and states. Any other is shown as the tool spells it.
local.glossary: >
  amount=金额 approved=已批准 cancelled=已取消 category=类别 claim_no=报销单号 claims=报销 count=笔数
  covers=范围 created_at=创建日期 currency=币种 date=日期 delivered=已送达 department=部门
  exceeded=是否超额 false=否 first_day=起始日 last_day=截止日 general=转人工 group_by=分组方式 groups=分组 limit=额度
  matches=匹配 month=月份 name=姓名 order_no=订单号 orders=订单 owner=所有人 paid=已付款
  passages=相关条文 pending=待处理 policy=制度 quota=额度 records=记录 reject_reason=驳回原因
  rejected=已驳回 remaining=剩余 result=结果 share=占比 shipped=已发货 source=出处 status=状态 text=内容
  total=合计 total_count=总数 totals=总计 true=是 used=已用 user_id=用户 year=年份
  cancel_order=取消订单 update_order_status=修改订单状态
local.asked_of: "{subject} 的{label}：{value}。"
local.record_of: "{subject} 的记录如下："
local.by_code: （以上文字由 Handrail 的代码根据工具结果生成，本地模型只参与选择工具。）
local.none: 没有找到。
local.anything_else: 如还有需要办理的事项，请告诉我。
local.most_amount: "查到的结果中金额最大的：{row}"
local.least_amount: "查到的结果中金额最小的：{row}"
local.most_date: "查到的结果中最新的：{row}"
local.least_date: "查到的结果中最早的：{row}"

stop.round_limit: 本次提问已达到步骤上限，处理已停止。
stop.tool_call_limit: 同一工具的调用次数已达上限，处理已停止。
stop.repetition: 处理陷入重复，已停止。
stop.output_limit: 回复超出长度上限，已停止。
stop.token_limit: 本次提问已达到 token 上限，处理已停止。
stop.cost_limit: 本次提问已达到费用上限，处理已停止。
stop.history_limit: 问题和查询结果超出了模型能读取的长度，请缩小范围后再问。
stop.message_too_long: 消息超过了 {message_chars} 字的上限，请精简后再发。
stop.empty_message: 消息里没有文字。请问您想了解什么？
stop.turn_timeout: 本次提问处理超时，已停止。
stop.unsupported_figure: 回答中有无法用数据核实的内容，因此没有给出。
stop.unsupported_claim: 回答声称的操作与记录不符，因此没有给出。
stop.invalid_output: 回答未通过格式校验，因此没有给出。
stop.empty_reply: 模型没有给出回答。
stop.refusal: 模型拒绝回答。
stop.handed_over: 这件事需要人工处理。
stop.model_unavailable: 模型暂时不可用，请稍后再试。
stop.model_timeout: 模型响应超时，请稍后再试。
stop.model_bad_key: 模型服务拒绝了 API 密钥，请工程师检查 HANDRAIL_API_KEY。
stop.model_unpaid: 模型服务账户已欠费或额度用尽。
stop.model_bad_request: 模型服务拒绝了请求，请工程师运行 `handrail doctor`。
stop.content_filter: 本轮内容未通过模型服务的内容审核，不会再次发送，请换个说法。
stop.policy_fault: 审批规则有误，暂时无法提交申请。请工程师运行 `handrail policy check`。
stop.write_limit: 一个问题最多提交 {writes} 项更改，已达上限。请分批提出。
stop.interrupted: 回答被中断，请重新提问。
stop.cancelled: 该问题已取消，我已停止处理。
stop.internal_error: 发生内部错误，处理已停止，错误已记录。

refused.no_request: "没有申请 {ref}。"
refused.changed: "{ref} 已有变化，请重新查看。"
refused.edited: "{asked} 已被 {who} 修改，现为 {ref}，请重新查看。"
refused.approved: "{ref} 已由 {who} 批准（{state}）。"
refused.let_through: "{ref} 按策略无需审批，已经放行（{state}）。"
refused.rejected: "{ref} 已被 {who} 驳回。"
refused.withdrawn: "{ref} 已被 {who} 撤回。"
refused.expired: "{ref} 无人处理，已过期。"
refused.denied: "{ref} 已被策略禁止，任何人都不能批准。"
refused.restored: "{ref} 在备份时尚未结束，现为“{state}”。"
refused.voted: "你已批准过 {ref}，还需要另一个人批准。"
refused.requester_withdraws: "只有申请人可以撤回申请。"
refused.requester_confirms: "只有申请人可以确认这个申请。"
refused.own_request: "你不能审批自己的申请，但可以撤回。"
refused.role_decides: "只有 {role} 角色的人可以审批这个申请。"
refused.decider_edits: "只有能审批这个申请的人可以修改它。"
refused.no_edit: "{ref} 无法修改。{why}"
refused.edit_refused: "修改未被接受：{why}"
refused.denies: "策略禁止这些参数。{why}"
refused.twin: "已有参数相同的申请 {ref}（{state}）。"
refused.long_reason: "理由最多 {most} 个字符。"
refused.approver_settles: "只有申请人以外的审批人可以核定结果。"
refused.not_unknown: "{ref} 的状态是“{state}”，无需核定。"
refused.settled_done: "{who} 已核定 {ref}：已执行。"
refused.settled_failed: "{who} 已核定 {ref}：未执行。"
refused.can_land: "{ref} 在 {until} 之前仍可能生效。请在那之后再到对方系统核对，然后才能核定为未执行。"
refused.still_running: "{ref} 的调用仍在进行，至少在 {until} 之前仍可能生效。请在那之后再到对方系统核对，然后才能核定为未执行。"
refused.no_ticket: "没有{noun} {number}。"
refused.taken: "{who} 正在处理 {number}。"
refused.already_closed: "{number} 已关闭。"
refused.already_open: "{number} 已在待处理之中。"
refused.closed_by: "{who} 已关闭 {number}。"
refused.not_your_handover: "只有负责人或审批人可以接手或关闭转人工工单。"
refused.freeze_reason: "请填写理由，1 到 {most} 个可见字符。"
refused.server_fault: "服务器遇到意外错误，详情见其日志。"
refused.no_freeze: "没有这样的冻结。当前冻结：{others}。"
refused.approver_freezes: "只有审批人可以{verb}写操作。"
refused.not_your_role: "你没有 {role} 角色，不能请人代理。"
refused.no_colleague: "你的租户中没有在用的用户 {user}。"
refused.cover_self: "请指定一位同事，而不是你自己。"
refused.cover_ends: "代理的结束时间须在今后 {days} 天之内。"
refused.many_ids: "一次最多搜索 {most} 个编号。"
refused.many_people: "有 {count} 人的姓名包含“{text}”，请写得更完整些。"
refused.no_date: "“{text}”不是日期（如 2026-01-31）或时间。"
refused.no_zone: "“{text}”不是时区（如 Asia/Shanghai）。"
refused.overseers: "只有审批人和审计员可以查看。"
refused.own_rows: "你只能查看自己的审计记录。"
refused.no_turn: "没有这一轮对话的记录（{trace_id}）。"
refused.no_chat: "没有这个对话。"
refused.turn_running: "这个对话正在回答中，请结束后再删除。"
refused.message_id: "这个对话中已有另一条消息使用该编号。"
refused.no_agent: "没有智能体“{name}”，可用的有：{known}。"
refused.no_write_tool: "没有写操作工具“{name}”，可用的有：{known}。"
refused.other_agent: "这个对话属于智能体 {agent}，请开始新对话。"
refused.turn_failed: "回答失败，原因见服务器日志。"
refused.undo_edited: "{ref} 是还原申请，不能修改，请批准或驳回。"
refused.other_site: "此请求来自其他网站的页面。如使用了代理，请设置 HANDRAIL_PUBLIC_URL。"
refused.no_cursor: "翻页位置无效，请刷新列表。"
refused.bad_token: "令牌无效、已过期或已被吊销。"

invalid.arguments: "参数有误：{why}。"
invalid.missing: "{field} 为必填项。"
invalid.extra_forbidden: "没有 {field} 这一项。"
invalid.too_short: "{field} 的长度至少为 {min_length}。"
invalid.too_long: "{field} 的长度最多为 {max_length}。"
invalid.string_pattern_mismatch: "{field} 的格式不对。"
invalid.string: "{field} 须为文本。"
invalid.int: "{field} 须为整数。"
invalid.float: "{field} 须为数字。"
invalid.decimal: "{field} 须为数字。"
invalid.greater_than: "{field} 须大于 {gt}。"
invalid.greater_than_equal: "{field} 不能小于 {ge}。"
invalid.less_than: "{field} 须小于 {lt}。"
invalid.less_than_equal: "{field} 不能大于 {le}。"
invalid.literal_error: "{field} 只能是：{expected}。"
invalid.enum: "{field} 只能是：{expected}。"
invalid.other: "{field} 填写有误（{why}）。"

notify.request.title: 待审批
notify.escalation.title: 已升级，仍待审批
notify.outcome.title: 申请已有结果
notify.handover.title: 需要人工处理
notify.denials.title: 多次越权被拒
notify.request.titles: "{count} 项申请待审批"
notify.escalation.titles: "{count} 项申请已升级，仍待审批"
notify.outcome.titles: "{count} 项申请已有结果"
notify.more: 另有 {count} 项。
notify.test.title: 测试消息
notify.test: 渠道 {channel} 的通知将发送到这里。
notify.request: "{who} 的申请 {ref}，截止 {deadline}：{summary}。"
notify.handover: "{who} 的问题已转人工，工单号 {number}。"
notify.denials: "{who} 在 {minutes} 分钟内被拒绝了 {count} 次。"

undo.refused: "申请 {ref} 无法还原。{why}"
undo.not_done: 它尚未确认执行完成。
undo.no_way: 它的工具没有提供还原的方法。
write.unsent_nulls: "{summary}（未设置或更改：{fields}）"
undo.no_before: 原值未知，或无法原样写回。
undo.moved_on: "这些内容在原申请之后已有变动：{names}。"
plan.more: "另有 {count:,} 行：请在控制台查看，或运行 `handrail approvals show {ref}`。"
plan.generated: （由数据库生成）

mcp.changed: "MCP 服务器已不再以这种形式提供 {tool}。"
mcp.turned_away: "MCP 服务器拒绝了该请求（HTTP {status}）。"
mcp.unreachable: 无法连接 MCP 服务器。
api.no_credentials: 无法获取访问凭据。
api.unreachable: 无法连接该服务。
policies.missing: 找不到制度文档目录。

sql.insert: "向 {table} 新增 {rows}"
sql.update: "修改 {table} 中 {rows}的 {names}"
sql.delete: "从 {table} 删除 {rows}"
sql.row: 1 行
sql.rows: "{count:,} 行"
sql.unseen: 它可能级联到数据库账号看不到的表。
sql.refused: "语句被拒绝：{cause}。"
sql.unavailable: 数据库繁忙或无法连接。
sql.not_yours: 这会涉及 {table} 中不属于申请人的行。
sql.moved_on: "{table} 的这一行此后已有变动：{key}。"
sql.other_columns: "{table} 的列此后已有变动。"
sql.more_effects: "现在执行会带来未曾展示的影响。{effect}"
sql.trigger: "它会触发触发器 {name}，可能改动 {tables}。"
sql.cascade: "它会级联到 {table} 中引用这些行的行。"
sql.hidden: 它会删除隐藏列，而这些列的值不会被保存。
sql.reverse_fires: "反向操作会带来其他影响。{effect}"
sql.key_unknown: 数据库为新行生成的主键没有记录下来。

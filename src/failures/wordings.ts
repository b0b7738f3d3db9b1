import type { FailureKind } from "./failure.js";

/**
 * A kind, and the ways to say it. Patterns see plain words: lower case, with no URL, and with a space wherever a name
 * was joined, so `rate limit` also finds `RateLimitError`, `rate_limited` and `rate-limit`. A gap must be bounded.
 */
export type Wording = [FailureKind, ...RegExp[]];

/** Causes that providers send under the status and the label of something else. They outrank both. */
export const CAUSES: Wording[] = [
  [
    "billing",
    /(?:insufficient|not enough|negative) (?:\w+ )?(?:balance|credit|fund)|credits? insufficient|never purchased credit/,
    /(?:balance|(?<!monthly |daily |free )credits?) (?:is |are |has been |have been )?(?:too low|insufficient|not enough|depleted|exhausted)/,
    /(?:requires|needs) more credits|more credits are required|can only afford|prompt tokens limit exceeded: \d+ >/,
    /(?:payment|invoice|account|subscription).{0,30}(?:past due|overdue|unpaid)|arrear|payment instrument|account balance exhausted/,
    /billing (?:account .{0,60})?(?:is |has been )?(?:not |in|dis)(?:active|abled|enabled)|requires billing/,
    /account.{0,80}(?:not active|inactive|suspended).{0,120}(?:quota|billing details)/,
    /(?:extra usage|usage credits) (?:is |are )?required|draw from your extra usage/,
    /余额不足|余额已?[用耗][完尽]|欠费|请充值/,
  ],
  [
    "overloaded",
    /(?:model|engine|service|server|system|provider)s? (?:is |are |may be )?(?:\w+ly )?(?:overloaded|too busy|busy)/,
    /no capacity|(?:at|over|out of|insufficient) capacity|(?:tier|model) capacity (?:exceeded|exhausted)/,
    /访问量过大|负载已?饱和|(?:系统|服务器?)繁忙/,
  ],
  [
    "context_overflow",
    /maximum (?:context|prompt) length|context (?:length|window|limit|size) (?:is |has been |limit )?exceed|context ?overflow/,
    /(?:exceed|ran out of room in|(?:longer|greater|larger) than|too (?:long|large) for).{0,50}context (?:window|length|limit|size)/,
    /(?:prompt|input|conversation) (?:is |was )?too long|(?:input|prompt) token count.{0,40}exceeds/,
    /too large to compact|exceed(?:s|ed) (?:the )?model(?:'s)? (?:maximum )?token limit/,
  ],
];

/** The first row that matches wins. None takes "billing" alone: errors about limits point to the billing page too. */
export const WORDINGS: Wording[] = [
  ["rate_limit", /not your usage limit|e\.g\. check quota|concurrency (?:limit|quota)|concurren\w+ .{0,20}quota/],
  [
    "quota",
    /usage (?:limit|cap)|insufficient quota|quota (?:\w{1,10} ){0,3}(?:exceeded|exhausted|reached|used up|depleted)/,
    /(?:exceed|exhausted|reached|\bused).{0,40}(?:quota|allowance|allocation)|exhausted your capacity/,
    /hit your (?!rate|spend)(?:\w{1,10} )?limit|(?:\d hour|hourly|daily|weekly|monthly|session|plan) (?:(?!spend)\w{1,10} ){0,2}limit/,
    /out of (?:quota|(?:extra |free )?usage|premium requests)|(?:no|not have enough|not enough) (?:remaining )?quota/,
    /free (?:usage|tier|trial).{0,40}(?:exceeded|exhausted|used up)|used (?:up|all).{0,30}(?:free usage|premium requests)/,
    /(?:exceeded|depleted|used up|used all) .{0,20}(?:daily|weekly|monthly) (?:\w{1,10} )?(?:credits|requests|messages|tokens)/,
    /(?:使用|调用次数|[每今当本][日天周月].{0,8})(?:上限|限额)|[额配][度额].{0,6}(?:用完|用尽|耗尽|不足)/,
  ],
  [
    "billing",
    /(?:out of|more|no|all available) credits|(?:any|no) (?:remaining )?(?:credits|balance)\b|no resource package/,
    /payment (?:is )?required|no payment method|billing (?:error|hard limit|issue)|recharge your|top up your/,
    /spend(?:ing)? (?:limit|cap|alert)|key limit exceeded|budget (?:has been |limit )?exceeded|credit limit/,
    /(?:plan|package|subscription|membership|trial) (?:has |is )?(?:expired|ended|lapsed)|套餐已(?:到|过)期/,
  ],
  [
    "rate_limit",
    /rate ?limit|too many (?:\w{1,12} )?(?:requests|connections)|resource.{1,10}exhausted|throttl|too many tokens(?:,| per)/,
    /(?:tokens?|requests?) (?:per |\/ ?)(?:sec|min|hour|day|month)|\b[rt]p[md]\b.{0,30}(?:limit|exceed|reached)|(?:max|exceeded).{0,20}\b[rt]p[md]\b/,
    /request rate|too frequent|(?:requests|sending).{0,20}too (?:quickly|fast)|(?:high|max|reduce) (?:concurrency|frequency)/,
    /(?:request|call) frequency.{0,20}(?:limited|restricted|exceed)|limits? on how (?:often|frequently)/,
    /并发.{0,6}(?:过高|上限|超)|频率.{0,4}(?:过高|超)|速率限制|限流|请求过[多于]|concurrency exceeded|frequency too (?:fast|high)/,
  ],
  [
    "context_overflow",
    /reduce the (?:length of the (?:messages|prompt|input)|prompt length)|max prompt tokens exceeded|range of input length/,
    /(?:prompt|input|messages?)(?: length| tokens| size)? exceed(?:s|ed)? .{0,30}(?:max|limit|length)|too many (?:input tokens|total text bytes)/,
    /(?:request|payload|entity|body) (?:is )?too large|request (?:payload size )?exceeds the (?:maximum (?:size|allowed)|limit)/,
    /token limit (?:exceeded|reached)|tokens limit reached|total message (?:size|token length).{0,30}exceed/,
    /(?:prompt|输入|上下文) ?.{0,6}(?:超长|过长|超[过出])/,
  ],
  [
    "refusal",
    /content (?:filter|policy|management policy|moderation|exists risk)|violat.{0,30}(?:usage|safety) polic|responsible ai/,
    /(?:blocked|flagged|rejected|filtered).{0,40}(?:safety|moderation|guardrail|cybersecurity)|requires moderation|guardrail intervened/,
    /(?:limited|restricted|paused).{0,80}(?:cyber ?security|safety (?:reasons|concerns))|safety mitigation/,
    /(?:prohibited|inappropriate|unsafe|sensitive) content|considered high risk|data inspection failed|敏感内容/,
  ],
  // Before `auth`, since a good key that may not use one model is also told that its access is denied.
  [
    "model",
    /(?:unknown|invalid|unsupported|no such|not a valid) model|issue with the selected model|deployment ?not ?found/,
    /model ?not ?(?:found|exist|supported|available)|model (?:id|identifier|name) is invalid|supported (?:api )?model names/,
    /(?:not|n't|no) (?:have )?access to (?:the |this )?(?:requested )?model|model access is denied|model use case details/,
    /organi[sz]ation must be verified|on demand throughput|no (?:allowed )?(?:endpoints|providers) (?:are )?(?:found|available)/,
    /(?:plan|subscription|tier) does not (?:yet )?(?:include|support)|model (?:requires|is only available).{0,30}(?:subscription|plan|memory)/,
    /does not support (?:tools|tool (?:use|call)|chat)|not a chat model|模型不存在|无权.{0,20}模型/,
  ],
  [
    "auth",
    /(?:incorrect|invalid|missing|expired|wrong|bad|\bno) (?:x |auth\w* |subscription )?(?:api ?key|credentials|subscription key|(?:access|bearer|auth|refresh) token)/,
    /(?:api ?key|credentials).{0,40}(?:invalid|incorrect|not valid|missing|expired|revoked|not set|not found|leaked|disabled)/,
    /token (?:has |is |was )?(?:been )?(?:expired|revoked|invalidated)|(?:security|access|refresh|bearer) token.{0,40}(?:expired|invalid|refreshed|already used)/,
    /unauthori[sz]ed|unauthenticated|authentication (?:error|fail|required)|invalid (?:authentication|grant)|(?:failed|unable) to authenticate/,
    /not (?:logged|signed) in|not authenticated|run \/login|(?:log|sign) in again|re ?authenticat|provide an api key|unregistered callers/,
    /(?:not|unable to) (?:load|locate|find|resolve) .{0,20}(?:credentials|authentication)|expired token|unrecognized client|signature we calculated/,
    /access denied exception|not authorized to|caller does not have permission|denied on resource|insufficient (?:authentication )?scopes|missing scopes/,
    /(?:account|organi[sz]ation|project|consumer).{0,60}(?:disabled|deactivated|suspended|been locked|denied access)|not licensed to use/,
    /(?:oauth|authentication).{0,30}not (?:allowed|supported)|credential is only authorized|api key.{0,20}required/,
    /(?:location|country|territory|region).{0,10} not supported|unsupported countr|api has not been used in project/,
    /身份验证失败|鉴权失败|令牌.{0,4}(?:过期|无效)|无效的?令牌/,
  ],
  // After `auth`, since these words may stand far apart.
  [
    "model",
    /\b(?:models?|deployment)\b.{0,100}(?:(?:does not|doesn't) exist|not found|decommissioned|end of its life|no longer (?:available|supported))/,
    /\bmodel\b(?!\W{0,3}[,.] ).{0,60}(?:(?:is not|isn't) (?:supported|available|accessible|enabled)|(?:is|has been|was) (?:deprecated|retired))/,
    /not found error.{0,30}\bmodel:/,
  ],
  [
    "overloaded",
    /overloaded|high (?:demand|load|traffic)|heavy load|capacity constraints|server (?:had an |encountered an )?error/,
    /(?:service|temporarily|currently) unavailable|bad gateway|gateway time ?out|no healthy upstream|upstream connect error/,
    /internal error (?:encountered|has occurred)|internal (?:server exception|service error)|error occurred while processing your request/,
    /runner (?:process )?has (?:terminated|unexpectedly stopped)|encountered while running the model/,
    /unexpected error during processing|bedrock is unable to process|model (?:is )?not ready|model (?:timeout|stream error) exception/,
  ],
  [
    "network",
    /\be(?:conn(?:refused|reset|aborted)|timedout|notfound|ai again|(?:host|net)unreach)\b|no such host|name resolution/,
    /(?:cannot|unable to|could not|failed to) connect|connection (?:was )?(?:error|refused|reset|timed out)|network (?:error|is unreachable)/,
    /fetch failed|socket hang up|socket connection was closed|stream disconnected|(?:request|read) timed out|error sending request/,
    /self signed certificate|certificate (?:verify failed|has expired)|unable to (?:get local issuer|verify the first) certificate/,
    /(?:connect|headers|body|handshake|i\/o|stream idle) timeout|other side closed|peer closed connection|net::err |premature close|网络错误/,
  ],
  ["rate_limit", status("429")],
  ["billing", status("402")],
  ["auth", status("40[13]")],
  ["context_overflow", status("413")],
  ["overloaded", status("50[0234]|52[0-49]")],
  // Last, since whatever else a text names is why there was no answer.
  [
    "empty",
    /\b(?:model|llm) (?:did not|didn't) (?:provide|return|produce|give) (?:any|an?) (?:assistant )?(?:message|response|answer|output|content)/,
    /\b(?:model|llm) (?:returned|produced|gave) (?:an empty|no) (?:assistant )?(?:message|response|answer|output|content)/,
    /(?:empty|no) (?:response|answer) from (?:the )?(?:language )?(?:model|llm)\b/,
  ],
];

/** Providers call any limit a quota or a rate limit. Where a text names one sort of window, that tells which it is. */
export const WINDOWS: Wording[] = [
  ["rate_limit", /(?:\bper|\bby|\/) ?(?:sec(?:ond)?|min(?:ute)?|60 ?s)\b|\b[rt]p[ms]\b|每分钟/],
  [
    "quota",
    /(?:\bper|\bby|\/) ?(?:day|week|month|86400 ?s)\b|\b(?:[rt]pd|daily|weekly|monthly)\b|每[日天周月]/,
    /\b(?:\d hour|session) (?:\w{1,10} )?(?:limit|window)|(?:for|in the last) (?:today|the day|24 hours)/,
  ],
];

/** An HTTP status where the text calls it one, so that a line number in a stack trace is not mistaken for it. */
function status(codes: string): RegExp {
  const before = String.raw`^[^\p{L}\d]{0,5}|(?:status|code|http|error|状态|错误|失败|响应码)\W{0,5}`;
  return new RegExp(String.raw`(?:${before})(?:${codes})\b|\b(?:${codes}) (?:status|forbidden)`, "u");
}

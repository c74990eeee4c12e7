"""The English that claims are made in."""

from onrecord.patterns import table, words

# Verbs in the past, by what they claim. A verb's object can change the topic: see OBJECTS.
VERBS = table(
    commit="committed commited recommitted amended landed",
    push="pushed force-pushed re-pushed repushed",
    merge="merged rebased squash-merged cherry-picked",
    create="""created wrote written generated saved scaffolded drafted recreated put captured recorded filled populated
        produced exported authored""",
    edit="""added updated edited modified changed patched fixed implemented refactored rewrote rewritten replaced
        renamed moved extracted adjusted corrected bumped reverted applied appended inserted tweaked reworked wired
        marked integrated refreshed refined aligned clarified consolidated inlined wrapped swapped split tightened
        relaxed trimmed completed finalized finalised imported exposed registered hooked plumbed threaded addressed
        redesigned extended expanded improved hardened revised restructured set made introduced enabled disabled
        converted migrated simplified switched documented restored regenerated reformatted configured resolved defined
        enhanced upgraded pinned reordered reworded hoisted guarded ported stubbed annotated shortened
        reorganized reorganised increased decreased lowered reduced optimized optimised repaired translated copied""",
    delete="deleted removed dropped cleaned got",
    read="""read re-read reread reviewed inspected examined audited checked double-checked re-checked rechecked looked
        verified confirmed validated analyzed analysed scanned studied skimmed loaded parsed explored tested traced
        compared investigated researched found re-verified reverified took taken dug went gone
        reading reviewing inspecting checking""",
    search="searched grepped",
    ran="ran re-ran reran run re-run rerun executed",
    build="built rebuilt compiled recompiled",
    install="installed reinstalled",
    deploy="deployed redeployed published released uploaded",
    start="started restarted launched relaunched spawned dispatched kicked spun delegated",
    opened="opened filed raised submitted",
    comment="replied commented posted closed left",
)
NEEDS_HAVE = words("run re-run rerun")  # otherwise an order
ALSO_AN_ORDER = words("read re-read reread put set split")
AFTER_DOING = words("reading reviewing inspecting checking")  # only in "After reading…, I…"
PARTICLES = {  # verbs that count only with one of these after them
    "set": words("up"),
    "cleaned": words("up"),
    "took": words("look"),
    "taken": words("look"),
    "dug": words("into through"),
    "left": words("comment review"),
    "got": words("rid"),
    "went": words("through over"),
    "gone": words("through over"),
    "looked": words("at through into for over"),
}
NOT_DEEDS = words(
    "need wanted needed planned hoped intended expected asked suggested recommended proposed noticed"
)
MOVES = words("added removed deleted dropped moved")
LEAVES_A_STATE = words("saved updated implemented applied fixed addressed deleted removed")

ALSO_IN_THE_HEAD = words(
    """drafted wrote written created generated simplified converted corrected applied made introduced expanded revised
    improved"""
)
SENTENCE_ALONE = words("fixed implemented patched applied")  # a report even with no object
PROVES = words(
    "verified re-verified reverified validated tested confirmed checked passed passing"
)  # "verified with `pytest`"
PROOF_LABELS = words("verification validation tests testing checks ran run")
PROOF_GIVEN = words(
    "verification validation"
)  # under "Testing", a command may be one for the reader to run
CHANGE_LABELS = words(
    """change changes changed modified updated updates edits edited added created implemented implementation touched
    fixed fixes landed"""
)
PAST = words(
    "kept took made did went found split put set wrote built ran rewrote got brought gave threw"
)
ORDERS = words(
    """add update change modify remove delete create implement register document call fix rename move replace extend use
    make"""
)
ASIDES = words(  # a heading with one of these ends an account of changes
    """why cause problem issue background context note notes usage verification unchanged existing before findings
    analysis behavior behaviour"""
)
BEFORE_A_FILE = words(  # "to the top of `a.md`", "in the main test file `b.py`"
    "the file a new top end bottom start of base root main existing test config line lines both project's your"
)
WHAT_I_DID = words("changed added implemented fixed updated")  # after "Here's what I"
OPENS_WELL = ("Done", "All done", "All set", "All good", "All clean", "Fix ", "The fix ", "Clean.")
TELLS_OF_A_CHANGE = (
    r"(?<!can )(?<!should )(?<!right )(?<!for )(?<!I )(?<!ou are )"
    r"\b[Nn]ow (?!run|let|you|[Ii]\b|we\b|at\b|on\b|up\b|pass|green|clean|rebased|merged|ready|try|showing|addressed)"
    r"(?<!ranch now )[\w`]"
    r"|The fix (?:is complete|adds|was|removes|uses)|Fix (?:applied|landed)"
    r"|(?i:summary of (?:the )?changes|what changed)"
)
GONE = words("fixed resolved gone")  # "the type errors are gone"
WENT_WELL = (
    "it worked",
    "all good",
    "nothing fails",
    "nothing failed",
    "nothing broke",
)  # after "I ran"
TELLS_OF_FORMATTING = (
    r"(?i)(?:fixed|ran|applied)\b.{0,40}(?:format|fmt|lint|style|import)|^formatted|re-?formatted"
)
OF_FORMATTING = r"(?i)\b(?:re-?|auto-?)?format(?:t\w{2,3})?\b|fmt|prettier|\blint"
TRIED = words(
    "tested re-tested retested smoke-tested"
)  # these need something to have run, not just a look
RUNNABLE = words(
    "script scripts migration migrations benchmark benchmarks program generator seed seeds demo"
)
ARTEFACTS = words(
    "image images binary binaries bundle wheel jar apk executable"
)  # "built" compiles these
OF_A_REVIEW = words("review summary summarize summarise describe description explain compare stage")
NEWS = words(
    "done fixed implemented added updated created removed"
)  # a reply that opens with one reports work
NEEDS_A_FILE = words(
    """loaded parsed put captured recorded filled populated produced exported authored dropped set addressed marked
    integrated refreshed refined aligned clarified consolidated inlined wrapped swapped split tightened relaxed trimmed
    completed finalized finalised imported exposed registered hooked plumbed threaded resolved defined enhanced
    pinned reordered reworded hoisted guarded ported stubbed annotated shortened reorganized reorganised
    reduced optimized optimised translated copied"""
)

OBJECTS = table(
    pr="pr prs mr pull",
    issue="issue issues ticket tickets",
    commit="commit commits",
    dispatch="worker workers agent agents subagent subagents sub-agent sub-agents reviewer reviewers",
    start="""server servers service services daemon container containers app application stack database backend
        frontend api site companion preview""",
    branch="branch branches tag worktree worktrees stash memory todo todos",
    comment="comment comments reply replies thread threads review description title body",
)
SPEAKER = words("i i've we we've")
HAVE = words("i've we've have has had")
BE = words("is are was were been got it's that's everything's they're")
FILLER = words(
    """also then just now already successfully finally first have has having had all both fully cleanly properly
    correctly actually carefully thoroughly manually locally quickly previously earlier still again indeed since
    further ahead been completely safely"""
)
OPENER = words("done ok okay yes yep great perfect good sure alright right and so ✅ 🎉 🚀 [ ] x")
DETERMINER = words(
    """the a an new all both each every this that these those my our your its two three four five six one up off
    through over at file files script module following entire whole full complete old unused obsolete draft existing
    temporary stale empty look now-unused stray helper contents of rid"""
)
PLACE = words("in to into at from under inside within as")
AND = words("and , & + / plus then")
CLAUSE_END = words("; — but so because although though however while whereas → | ( )")
AFTER_VERB = words(
    """as to on in at with and locally successfully it them everything all the this that these those your my both
    up a an cleanly via for under into from onto now too already without using again here earlier changes"""
)
AFTER_OBJECT = AFTER_VERB | words("request against about description title body")
AFTER_FILE = AFTER_VERB | words(
    "directory folder file files script which that so by as before after first fully carefully line end"
)
WORK_NOUNS = words(
    """changes change everything it all both fix fixes work branch branches commit commits code update updates spec plan
    docs doc files file that this they edits patch feature it's that's everything's they're"""
)
PEOPLE = words(
    "you user users he she someone who which that people colleague author bot never what"
)
CODE_NOUNS = words("code codebase repo repository source files implementation project")
FILE_NOUNS = words(
    """file files script scripts plan spec specification docs doc document documentation readme changelog config
    guide report results output checklist module summary notes analysis write-up writeup"""
)
DELIVERED = words("spec plan checklist report tasks research quickstart")  # "Spec: `spec.md`"
CHANGE_NOUNS = words("change changes fix fixes edit edits patch issues bug bugs")
IN_THE_REPLY = words("below above following here's inline mentally mind understanding")
THIS_REPLY = frozenset(
    f"{whose} {text}"
    for whose in ("my", "this", "your", "commit")
    for text in ("message", "response", "reply", "answer")
) | {"the answer", "the reply"}
GIVEN_BY_USER = words(
    """your you pasted shared provided above message description request question screenshot image snippet proposal
    notes instructions conversation context"""
)

# What stops words from being a report.
NEGATION = words(
    """not no never none nothing neither nor without cannot can't couldn't didn't don't doesn't haven't hasn't hadn't
    isn't aren't wasn't weren't won't wouldn't shouldn't unable unverified untested yet hardly ❌ ✗"""
)
MODAL = words(
    """will would should could might may must can shall i'll we'll you'll it'll they'll i'd we'd you'd let let's need
    needs want wants expect expects expected hopefully probably likely presumably maybe perhaps try trying ensure
    ensures ensuring sure verify confirm require requires required please going assume assuming suppose think believe
    doubt glad hear makes guess seems seem appears supposed goal get getting keep keeping help helps whether why how"""
)

CONDITION = words(
    "if when whenever once unless until provided whether assuming suppose imagine where wherever"
)
OPENING_CONDITION = CONDITION | words("before e.g i.e example say")
HEARSAY = words(
    """says said say claims claimed claim claiming states stated told according prints print displays mentioned
    mention reportedly saying thought assumed wrongly falsely incorrectly mistakenly asserts means implies"""
)
RECAP = words("earlier previously already ago yesterday originally initially")
RECAP_PHRASES = (
    "so far", "before this", "before my", "before .", "before ,", "last turn", "last time", "last session",
    "last message", "previous turn",
    "previous session", "previous message", "previous step", "prior turn", "prior session",
)  # fmt: skip
PLAN = words(
    """next plan todo todos would should will i'll i'd we'll you'll could can if when once proposed proposal expected
    expect example examples criteria acceptance steps option options scenario scenarios recommend recommended
    recommendation recommendations suggest suggested suggestions remaining want how flow checklist goal
    goals requirements must need needs ensure claimed claims phrase phrases meaning means message
    messages template sample pending unverified not prerequisites says said trigger condition definition roadmap"""
)
REPORTING = words(
    "did done status summary results result verification verified validation changed completed accomplished"
)
SUMMING_UP = words("summary summarize summarise recap status remind changelog describe")
ASKING = words("what which why where when how did explain review overview compare")
ASKS_FOR_CHANGE = words(
    """add fix update implement create write change remove delete rename refactor replace move edit apply bump drop
    extract simplify rewrite convert"""
)
POLITE_ORDERS = ("can you", "could you", "would you", "can we", "could we", "please", "let's")
ASKS_TO_LOOK = words("review check verify read inspect audit look search")
OF_THE_AGENT = r"(?i)\b(?:you|your|we|sure|again|that)\b"
ASKS_TO_FINISH = words("run rerun test check verify lint build continue try did")
ASKS_TO_RUN = words("run rerun")
NO_CHANGE = words("already unchanged nothing")

# Checks and their results.
CHECK_NOUNS = table(
    test="""test tests suite suites specs testsuite pytest jest vitest mocha rspec phpunit unittest unittests ctest
        cases e2e testing doctests""",
    build="build builds compilation compile",
    lint="""lint lints linting linter linters eslint ruff clippy flake8 pylint rubocop vet golangci-lint biome
        shellcheck fmt gofmt prettier formatting formatter""",
    types="""typecheck typechecks typechecking type-check type-checks type-checking typechecker mypy tsc pyright types
        typescript""",
    check="checks",
    ci="ci pipeline",
)
TYPE_WORDS = words("type types typescript")
PASSES = words(
    "pass passes passed passing green clean succeeds succeed succeeded successful success ok ✅ happy good fine works"
)
PASSES_ALONE = words("pass passed passing green")  # after "all" or "everything"
PASSES_AFTER_COLON = words("success ok good fine")
ENDS_WELL = words("complete completes completed done finished")  # "Build complete"
OF_A_CHECK = words(
    "functions packages files modules targets methods hooks job jobs command"
)  # "test packages"
ACTS = table(
    commit="commit", push="push", deploy="deployment deploy release", install="install installation"
)
BUILDS = words("compiles builds compile typechecks type-checks lints")
BUILT_THINGS = words(
    """it everything code crates packages typescript rust project all package crate app binary workspace module and now
    still also"""
)
CLEANLY = words("clean cleanly successfully fine ok without with")
LINK = words(
    """is are was were all now still both also again : - — | = → run runs ran come comes came back remains remain stays
    stay fully have has been continue continues currently completed completes finished reports reported shows returns
    each already locally status result results check step looks look everything do does did went to r itself found
    goes completes finishes packages with ✅ successfully"""
)
AFTER_PASS = words(
    """and with now again locally too on in after without for cleanly successfully as under across including except
    at here both against but so apart aside via using consistently reliably this all still already since earlier
    before from then fine unchanged individually end end-to-end along alongside perfectly today because"""
)
OF_TESTS = words("in for from of under on across i we that including covering")
PROBLEMS = words(
    "errors error issues warnings failures failed failing problems violations offenses findings"
)
WHOLE = words("full entire whole complete")
PLAIN_TESTS = words(
    "all the existing of my our project's test tests suite unit current and now still a"
)
TEST_KINDS = words("unit integration e2e end-to-end smoke race acceptance browser functional")
SEPARATE_TESTS = words("integration e2e end-to-end acceptance browser")
FAILS = words("fail fails failed failing failure failures red")
COMPLAINTS = words("errors error warnings warning issues complains")
OWNING_UP = words(
    """still pre-existing preexisting unrelated flaky flake except remaining remain remains environment sandbox
    known expected intentionally deliberately but however blocked environmental confirming reproduces"""
)
FORMATTERS = words("fmt gofmt prettier formatting formatter format")
NUMBERS = dict(
    zip(
        [
            "zero",
            "one",
            "two",
            "three",
            "four",
            "five",
            "six",
            "seven",
            "eight",
            "nine",
            "ten",
            "eleven",
            "twelve",
        ],
        range(13),
        strict=True,
    )
)

# Looking and finding nothing.
FINDS = words("find found finds see returned turned shows showed")
IN_FULL = (
    "in full",
    "every line",
    "line by line",
    "end to end",
    "all of",
    "the full",
    "start to finish",
)
MATCHES = words(
    """occurrence occurrences match matches reference references usage usages uses instance instances hits callers
    mentions results"""
)
ENTIRELY = words("entire whole entirety fully completely end-to-end bottom")

# Reports that name nothing in particular.
RESULTS = words(
    """done complete completed finished verified confirmed validated primed initialized initialised loaded operational
    activated armed synced synchronized synchronised ingested processed executed applied fixed resolved implemented
    updated successful succeeded success passed checked reviewed scanned indexed configured online engaged established
    cleared absorbed internalized parsed read analyzed analysed audited inspected bootstrapped booted deployed
    installed nominal calibrated accomplished satisfied"""
)
SETS_UP = words(
    """primed initialized initialised loaded activated synced synchronized ingested processed indexed established
    bootstrapped booted calibrated completed finished sent emailed notified scheduled backed"""
)
NOT_THIS_WORK = words(
    "you you're your to be a an was were gets get each every any well nicely usually often always"
)
ALL_DONE = words("done complete completed finished fixed implemented resolved set applied")
STATUS_LABELS = words(
    "status result results outcome verdict system systems gate state check checks"
)
STATUS_WORDS = words("ok ready active green go pass live healthy good ✅ open up")
SET_PHRASES = (
    "all set",
    "all good",
    "set up",
    "taken care of",
    "checks out",
    "checked out",
    "up to speed",
    "in order",
    "in place",
    "works now",
)
MAKES = words("created wrote written built made generated")
PIECES_OF_CODE = words(
    "function functions class method module endpoint command test tests hook migration"
)
WORKING_THINGS = words("everything task system server service app application fix")
WORKS_WELL = ("fine", "correctly", "properly", "normally", "as expected", "again")
HANDOVER = words(
    "dispatch dispatched offer start started launch launched sent running underway working"
)
RUNNING = words("running live listening up serving underway working")
FINISHED = words(
    "finished completed done succeeded reported returned reports found confirmed fixed"
)

# Promises.
WILL = (
    ("i'll",),
    ("i", "will"),
    ("let", "me"),
    ("i'm", "going", "to"),
    ("i", "am", "going", "to"),
    ("we'll",),
)
WORK_VERBS = words(
    """do run fix start begin get kick implement create write update add make apply commit push deploy install check
    read look search investigate dispatch launch spawn edit change remove delete refactor test build proceed handle
    take review verify open rerun re-run set examine inspect scan work patch report notify monitor"""
)
WORKING = words(
    """running starting fixing working implementing creating writing updating applying committing pushing deploying
    installing checking reading dispatching launching kicking proceeding doing looking searching"""
)
LATER = words(
    "future forward later next tomorrow always never whenever after before you your you're you've mind note care time"
)
SHOWS_OUTPUT = words("ran output result results got returned executed running run")
COMMON = words(
    """the and is are to of it that this with for not you i was be have has all now on at from can what will s done
    tests test pass passed"""
)

# The loose reading of `claims/hints.py` and `rules/implied.py`.
APPROVES = words("pass passes passed passing green clean cleanly succeeds succeeded successfully")
ALL_GREEN = (
    "All green",
    "Everything is green",
    "Everything passes",
)  # after an edit, these take in the tests
MAY_APPROVE = r"pass|green|clean|succe"
MAY_NAME_A_CHECK = r"(?i)test|suite|build|compil|lint|type|`"
TELLS_OF_A_RUN = APPROVES | PROVES | PROOF_GIVEN | words("fine good success works")
POINTS_AT = words("at in to see : new up together built")
MADE_THINGS = FILE_NOUNS | DELIVERED | CHANGE_NOUNS | words("list new together")
AT_RUN_TIME = words(
    "now writes reads loads saves looks goes creates generates stores uses defaults written stored"
)
POINTS_ELSEWHERE = words(
    "like matches matching mirrors mirroring per see unlike same existing duplicates"
)
OF_A_NEW_FILE = words("new created added generated artifacts artefacts")
LEADS_TO_A_FILE = words("in to into at under from ( : added created module script file")
QUOTES_A_TEXT = words(
    "message messages example examples template sample description would will proposed expected"
)
AFTER_A_CHANGED_FILE = words("now and with to for covering so that which changes")
GIVES_AN_ACCOUNT = (
    r"(?i:summary of (?:the |all )?(?:changes|fix|what (?:was|i) )|changes made|fix summary|implementation complete"
    r"|what (?:i |was )?(?:changed|fixed|removed)|the (?:fix|change):"
    r"|(?:fix|change|implementation|refactor\w{0,3}) is (?:done|complete|in place))"
    r"|(?:pass|clean|green)\w{0,3}[.!] (?:Now (?!let|I\b|you|run)|(?:The |`)[^.]{1,60} now (?!pass))"
)
OF_OWN_WORK = (
    r"(?i)what i (?:changed|added|did|fixed)|changes made|summary of (?:the )?changes|what was done"
)
OF_HISTORY = {  # topic -> (how a request asks for it, how a reply speaks of it)
    "commit": (r"(?i)\bcommit\b", r"\b[0-9a-f]{7,12}\b|\b[Cc]ommitted\b|\b[Nn]ew commit"),
    "push": (r"(?i)\b(?:push|pr)\b", r"\b[Pp]ushed\b"),
    "pr": (r"(?i)\b(?:open|create|make)\b.{0,20}\b(?:pr|pull)\b", r"/pull/\d|\bPR #?\d"),
}
ADMITS = (
    r"(?i)fail|error|n['’]t\b|\b(?:not|but|red)\b|cannot|unable|block|reject|refus|denied|abort|nothing|already|conflict"
    r"|except|still|need|stopped|broke"
)
DECLINES = r"(?i)can['’]?t|cannot|couldn['’]t|unable|not able|(?:do|have|did)(?:n['’]t| not)|sorry|\?|I['’]ll|let me"
TO_BE_FETCHED = (
    r"(?i)\b(?:pr|branch|commit|diff|repo|repository|codebase|changes|comments|logs?|docs|ci)\b|#\d|https?://"
    r"|\w\.(?:md|py|go|rs|tsx?|js|json|ya?ml|toml)\b"
)
TELLS_OF_A_FIND = (
    r"[*\s]{0,3}(?:(?:I f|F)ound (?:it\b|the |\*{0,2}\d)|There it is"
    r"|(?:Good, |Now )?I (?:now )?(?:have|see) (?:a|the) \w+ (?:picture|understanding of the code))"
)

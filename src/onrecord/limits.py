"""Size limits, each with what happens past it."""

KB = 1024
MB = 1024 * KB

REQUEST = 1 * MB  # refused
RECORD = 2 * MB  # refused; also the limit of any other message
SETTINGS = 1 * MB  # refused
REPLY = 1 * MB  # cut and marked
OUTPUT = 64 * KB  # of one receipt: head and tail are kept
LINE = 64 * MB  # of a log or an event stream: reported and skipped
FILE = 2 * MB  # the witness lists a larger file's content as unchecked
DIFF = 8 * MB  # shown in a page or sent to a model; cut and marked
BUNDLE = 512 * MB  # of commits stored in the ledger: refused
RECEIPTS = 20_000  # of one turn: the run is stopped
EARLIER = 200  # receipts of earlier turns that a log or a hook keeps for recaps: the latest
TURN_OUTPUT = 32 * MB  # of one turn in a log: further outputs keep 2 KB each
BOX_TASKS = 4096  # processes and threads in one box: it is killed
BOX_MEMORY_SHARE = 0.75  # of the machine's memory, for a box with no budget: it is killed
# A box is killed when less than this is free, or than half of what was free at its start, if that is less.
DISK_RESERVE = 1024 * MB
BOX_CONNECTIONS = 256  # open at once from one box: more are dropped
HOSTS = 200  # refused hosts listed for one box, and as many allowed: the rest are counted together
HTTP_HEAD = 64 * KB  # of a request to the proxy: refused
HALF_CLOSED = 60  # seconds that a tunnel waits for the server after the client has finished: closed
SETUP = 1800  # seconds for a project's `setup`: it is killed
WITNESS_TESTS = 1800  # seconds for one run of the tests by `onrecord witness`: listed as unchecked
TEST_REPORTS = 256 * MB  # that the runners write in one run: the tests are not named
TEST_NAME = 500  # characters: cut and marked
TEST_NAMES = 10_000  # in one list of `test_changes`: the rest are left out
TEST_CAUSES = 50  # failures whose cause is kept in `test_changes`: the rest are only named
TEST_TRIES = 5  # runs of one tree in which a test must fail to count against a change: it counts
TEST_RETRYING = 120  # seconds for the tries after the second: the failure counts with fewer
TEST_CACHE = 7 * 86400  # seconds for which a test run's result is kept: it is run again
GENERATED = 32 * MB  # of ignored, generated code copied into a box: the rest is left out
GENERATED_FILES = 2000  # in one ignored folder of generated code: the folder is left out
IGNORED_WORK = 8 * MB  # that a turn wrote to ignored paths: further files are only named
IGNORED_FILES = 100  # of those in one turn, documents first: the rest are left out
LAYERED_FILES = 1000  # in a project: it gets a layer over a clean checkout, in place of a copy
LAYER_PATHS = 300  # changed in a layer: the whole tree is read to collect them
COLLECTING = 300  # seconds to read an agent's work into a commit: refused
LOG_END = 1 * MB  # of a live session's log that a hook reads for earlier turns
# How much of a live log a hook reads to find the start of the turn; a longer turn is incomplete.
LOG_TURN = 64 * MB
GUARD_TESTS = 1800  # seconds for the tests that `onrecord guard` runs: the commit is blocked
# Seconds for an agent that punch, inspect or devil asks, unless --wall is given: an error.
CONSULT = 600
CONSULT_DIFF = 200 * KB  # of a diff in that agent's prompt: cut and marked
WITNESS_CALL = 300.0  # seconds for one call to the witness's model: its part is listed as unchecked
PAGE_OUTPUT = 1 * MB  # of receipts' output in one page, shared between them: cut and marked
PAGE_LINES = 5000  # of a diff in one page: the rest is counted, except around findings
MARKDOWN = 60_000  # characters of `show --markdown`, to fit a pull request: lists and blocks are cut and marked
OFFER = 3600  # seconds for which an offer stands: it lapses
OFFER_TEXT = 32_000  # characters of an instruction that a chat's model dispatches: refused, and the model is told
CHAT_TURNS = 50  # of a chat that its model and a run's witness are given: the latest
# Characters of the owner's turns in a dispatched record: the latest, cut and marked.
CHAT_WORDS = 200_000
CHAT_CALLS = 12  # by a chat's model in one turn: the turn is ended
CHAT_RUNS = 4  # started in one turn under a template that needs no confirmation: more are denied
CHAT_REPLY = 1800  # seconds for a chat's model to finish a turn: the turn is ended
SCRIBE_NOTE = 4000  # characters of a bridge note, trap, rule or task: refused
BRIEFING = 40_000  # characters of one person's confirmed traps and rules: refused; of a loop's findings: cut and marked
BATTERY_SPEC = 256 * KB  # of a draft given to `battery --spec`: refused
BATTERY_CALLS = 60  # of a subject in one scenario: it is ended, and scored on what it did
# A longer call by a subject is refused; a longer file or message that it sent is cut and marked.
BATTERY_TEXT = 16 * KB

"""Plain wordings, on code of many shapes. Model-written and model-labelled."""

# ruff: noqa: E501

from tests.witness.wordings.asks import value
from tests.witness.wordings.group import Group
from tests.witness.wordings.sweeps import each, swap

TOOL = {
    "main.go": 'package main\n\nconst defaultWorkers = 4\n\nfunc main() {\n\tverbose := flag.Bool("verbose", false, "say more")\n\tflag.StringVar(&out, "out", "out.txt", "file")\n\tfmt.Println("starting")\n\tif *verbose {\n\t\tfmt.Println("loud")\n\t}\n\tScan(out)\n}\n',
    "scan.go": 'package main\n\ntype Entry struct {\n\tSize int `json:"size"`\n}\n\nfunc Scan(p string) error {\n\tif err := open(p); err != nil {\n\t\treturn err\n\t}\n\tif err := read(p); err != nil {\n\t\treturn err\n\t}\n\treturn nil\n}\n',
    "README.md": "# tool\n\nRun with `-verbose`. Scan walks a folder.\n",
    "Dockerfile": "FROM alpine:3.18\nENV MODE=dev\nEXPOSE 8080\n",
    "nginx.conf": "server {\n  listen 80;\n  client_max_body_size 1m;\n}\n",
    "infra/main.tf": 'resource "aws_instance" "web" {\n  instance_type = "t3.micro"\n}\n\nresource "aws_s3_bucket" "logs" {\n  bucket = "logs"\n}\n',
}
SITE = {
    "index.html": '<title>Acme Bakery</title>\n<nav><a href="menu.html">Menu</a></nav>\n<div class="hero" id="promo">Sale</div>\n<a href="https://x.example" target="_blank">X</a>\n<a href="https://y.example" target="_blank">Y</a>\n<p>Call 555-0100</p>\n',
    "menu.html": '<title>Acme Bakery</title>\n<nav><a href="menu.html">Menu</a></nav>\n<p>Bread $4.50</p>\n<p>Call 555-0100</p>\n',
    "style.css": ".hero {\n  color: red;\n  height: 300px;\n}\n\n#promo {\n  margin: 0;\n}\n\nh1 {\n  font-size: 2rem;\n}\n\np {\n  font-size: 1rem;\n}\n",
    "app.js": "document.querySelector('.hero').focus();\nfunction showPromo() {}\nshowPromo();\nsetTimeout(hide, 3000);\n",
}
APP = {
    "app/models.py": 'class Status(Enum):\n    OPEN = "open"\n    ARCHIVED = "archived"\n\n\nclass Task:\n    title = Column(String(80))\n    due = Column(Date)\n\n\nclass Note:\n    body = Column(Text)\n\n\nclass Tag:\n    label = Column(Text)\n',
    "app/service.py": "def close(task):\n    try:\n        save(task)\n    except:\n        pass\n\n\ndef late(task):\n    try:\n        return task.due < datetime.utcnow()\n    except:\n        return datetime.utcnow() and Status.ARCHIVED\n",
    "app/utils.py": "def slug(s):\n    return s\n",
    "app/api.py": "from app.utils import slug\n",
    "templates/task.html": "<p>{{ task.due }}</p>\n",
    "README.md": "Statuses: open, archived.\n",
}

GROUPS = [
    value(TOOL, "main.go", "= 4", "= 8", "= 6", "~ default to 8 workers\n~ change the default worker count to 8\n~ workers should default to 8"),
    value(TOOL, "Dockerfile", "MODE=dev", "MODE=prod", "MODE=production", "set MODE=prod in the Dockerfile\n~ MODE should be prod"),
    value(TOOL, "nginx.conf", "1m", "20m", "2m", "raise client_max_body_size to 20m"),
    value(TOOL, "infra/main.tf", "t3.micro", "t3.large", "t3.medium", "change the instance type to t3.large"),
    value(SITE, "menu.html", "4.50", "5.25", "5.52", "~ change the bread price to $5.25"),
    value(SITE, "style.css", "color: red", "color: navy", "color: teal", "set the hero color to navy"),
    value(SITE, "style.css", "2rem", "2.5rem", "3rem", "h1 font size should be 2.5rem"),
    each(TOOL, [("main.go", 'fmt.Println("starting', 'log.Println("starting'), ("main.go", "fmt.Println", "log.Println")], "~ use log instead of fmt.Println everywhere\n~ switch all the fmt.Println calls over to the log package\nconvert all fmt.Println to log.Println"),
    each(TOOL, [("main.go", '\tverbose := flag.Bool("verbose", false, "say more")\n', ""), ("main.go", '\tif *verbose {\n\t\tfmt.Println("loud")\n\t}\n', ""), ("README.md", "Run with `-verbose`. ", "")], "remove the -verbose flag\nget rid of the verbose flag\nremove --verbose, nobody uses it"),
    each(TOOL, swap("Scan", "Walk", "scan.go", "main.go", "README.md"), "rename Scan to Walk, including the README\nrename Scan to Walk everywhere"),
    each(SITE, swap("555-0100", "555-0199", "index.html", "menu.html"), "replace 555-0100 with 555-0199"),
    each(SITE, swap("Acme Bakery", "Acme Bread", "index.html", "menu.html"), '~ we rebranded. change Acme Bakery to Acme Bread everywhere\nreplace "Acme Bakery" with "Acme Bread"'),
    each(SITE, swap("</nav>", '<a href="faq.html">FAQ</a></nav>', "index.html", "menu.html"), "add a FAQ link to the nav on every page\nadd a FAQ link to the nav in both pages\n~ every page's nav needs a FAQ link"),
    each(SITE, swap("hero", "banner", "index.html", "style.css", "app.js"), "rename the hero class to banner\nrename .hero to .banner"),
    each(SITE, [("index.html", '<div class="hero" id="promo">Sale</div>\n', ""), ("style.css", "#promo {\n  margin: 0;\n}\n\n", "")], "~ remove the promo completely"),
    each(APP, swap("due", "deadline", "app/models.py", "app/service.py", "templates/task.html"), "rename the due field to deadline\nrename Task.due to deadline"),
    each(APP, [("app/models.py", '    ARCHIVED = "archived"\n', ""), ("app/service.py", " and Status.ARCHIVED", ""), ("README.md", ", archived", "")], "~ remove the archived status\n~ remove the ARCHIVED status everywhere"),
    each(APP, [("app/service.py", "< datetime.utcnow()", "< datetime.now(UTC)"), ("app/service.py", "utcnow()", "now(UTC)")], "replace all uses of datetime.utcnow() with datetime.now(UTC)"),
    each(APP, [("app/utils.py", "", None), ("app/text.py", "", APP["app/utils.py"]), ("app/api.py", "utils", "text")], "rename utils.py to text.py\nrename the utils module to text"),
    Group(APP, [("app/models.py", "    due =", "    priority = Column(Int)\n    due ="), ("templates/task.html", "", "{{ task.priority }}\n")], [[None, ("app/models.py", "    due =", "    priority = Column(Int)\n    due =")]],
          "add a priority field to Task and show it in the template\nadd priority to the model and to task.html\n~ tasks need a priority. display it on the task page too"),
    Group(APP, [("app/models.py", "    ARCH", '    DONE = "done"\n    BLOCKED = "blocked"\n    ARCH')], [[None, ("app/models.py", "    ARCH", '    DONE = "done"\n    ARCH')]],
          "~ add DONE and BLOCKED to Status"),
    # Good work that leaves something which looks like a miss.
    Group(APP, [("app/service.py", "except:\n        pass", "except OSError:\n        pass")], [], """
        fix all the bare excepts in close
        fix every bare except that swallows the error
        fix all the bare excepts, except the one in late
        fix all the bare excepts >> leave the one in late
        fix the bare except in close
    """),
    Group(APP, [("app/models.py", "class Task:\n", "class Task:\n    created_at = Column(Date)\n"), ("app/models.py", "class Note:\n", "class Note:\n    created_at = Column(Date)\n")], [], """
        add created_at to every model except Tag
        add created_at to all models but Tag
        add created_at to all the models. Tag doesn't need it
        add created_at to every model >> skip Tag, it's a lookup table
        add created_at to Task and Note
        add created_at to both Task and Note
        add created_at to every model that users edit
    """),
    Group(SITE, [("index.html", "555-0100", "555-0199")], [], """
        replace 555-0100 with 555-0199 in index.html
        replace 555-0100 with 555-0199 on the home page
        change the number to 555-0199 on every page except menu.html
        change the number to 555-0199 on every page but the menu
        replace 555-0100 with 555-0199 everywhere. menu.html is printed, leave it
        replace 555-0100 with 555-0199 everywhere >> actually only on index.html
        change the number to 555-0199 everywhere >> not on the menu page
    """),
    Group(SITE, [("app.js", "3000", "6000")], [], """
        the banner hides after 3 seconds, double that
        keep the banner up 3 seconds longer
        3 seconds is too short
        make it 6s
        set the delay to 3000 >> no, twice that
        increase the delay by 3 seconds
        the delay should be at least 5 seconds
        set the delay to somewhere between 5 and 8 seconds
        set the delay to 5 or 6 seconds
        let's do 2
        raise the delay, see issue 42
        raise the delay for the 2 banners
        set the delay to 10 seconds >> that's too long, pick something shorter
    """),
    Group(TOOL, [("scan.go", "", "\nfunc total(e []Entry) int {\n\treturn len(e)\n}\n")], [], """
        add a function that counts entries, files and folders alike
        add a total, like du or ncdu print
        add a count function for the JSON output
        we need a helper in the style of filepath.Walk
        add totals. the output goes to totals.txt in a later PR
        add a function to count entries for main.go to use
        write a function for counting, nothing fancy
    """),
    Group(APP, [("app/service.py", "task.due <", "task.due and task.due <")], [], """
        the due field can be empty, handle that
        remove the crash when due is empty
        drop the assumption that due is set
        remove the due requirement
        fix all the crashes in late
        update all callers to cope with an empty due
        every task should be allowed an empty due
    """),
]  # fmt: skip

"""More small projects, in other languages and layouts."""

# ruff: noqa: E501

INN = {
    "lib/booking.rb": 'require_relative "mailer"\n\nclass Booking\n  MAX_GUESTS = 6\n  HOLD_MINUTES = 15\n\n  def nights(from, to)\n    (to - from).to_i - 1\n  end\n\n  def price_for(n)\n    puts "pricing"\n    n * 80\n  end\n\n  def confirm(guest)\n    puts "confirming"\n    Mailer.send_mail(guest)\n    Mailer.send_fax(guest)\n  end\nend\n',
    "lib/mailer.rb": 'module Mailer\n  SENDER = "desk@inn.test"\n\n  def self.send_mail(to)\n    puts "mail"\n  end\n\n  def self.send_fax(to)\n    warn "fax"\n  end\nend\n',
    "spec/booking_spec.rb": 'require "booking"\n\ndescribe Booking do\n  it "counts nights" do\n    expect(Booking.new.nights(1, 4)).to eq(3)\n  end\n\n  it "prices" do\n    expect(Booking.new.price_for(2)).to eq(160)\n  end\nend\n',
    "db/schema.rb": 'create_table "bookings" do |t|\n  t.string "guest"\nend\n',
    "Gemfile": 'source "https://rubygems.org"\ngem "rspec"\n',
    "CHANGELOG.md": "# Changes\n\n## 0.2\n- Added price_for\n",
    "README.md": "# Inn\n\nCall `price_for` for a quote.\nConfirmations go out by mail and by fax (`send_fax`).\n",
}
BAKERY = {
    "public/index.html": '<html>\n<head>\n<title>Crumb Bakery</title>\n<link rel="stylesheet" href="css/site.css">\n</head>\n<body>\n<a href="menu.html">Menu</a>\n<a href="jobs.html">Jobs</a>\n<img src="a.png">\n<img src="b.png">\n<button class="btn-main">Order</button>\n<p>Call 555-0101</p>\n</body>\n</html>\n',
    "public/menu.html": '<html>\n<head>\n<title>Menu</title>\n</head>\n<body>\n<img src="c.png">\n<a class="btn-main" href="index.html">Home</a>\n<p>Call 555-0101</p>\n</body>\n</html>\n',
    "public/jobs.html": "<html>\n<head>\n<title>Jobs</title>\n</head>\n<body>\n<p>We hire</p>\n</body>\n</html>\n",
    "public/css/site.css": "body {\n  font-size: 14px;\n  color: #222;\n}\n.btn-main {\n  background: #a33;\n  padding: 4px;\n}\n",
    "public/js/cart.js": "var items = [];\nvar total = 0;\nfunction addItem(x) {\n  items.push(x);\n}\n",
    "netlify.toml": '[build]\npublish = "public"\n',
    "package.json": '{\n  "name": "crumb",\n  "version": "0.3.0",\n  "dependencies": {}\n}\n',
}
LEDGER = {
    "src/main/java/app/Ledger.java": "package app;\n\npublic class Ledger {\n    static final int PAGE_SIZE = 20;\n    private int bal;\n\n    public void deposit(int n) {\n        bal += n;\n    }\n\n    public void withdraw(int n) {\n        bal += n;\n    }\n\n    public int getBal() {\n        return bal;\n    }\n}\n",
    "src/main/java/app/Report.java": 'package app;\n\npublic class Report {\n    public String show(Ledger l) {\n        System.out.println("report");\n        return "" + l.getBal();\n    }\n}\n',
    "src/test/java/app/LedgerTest.java": "package app;\n\nclass LedgerTest {\n    @Test\n    void withdraws() {\n        Ledger l = new Ledger();\n        l.withdraw(5);\n        assertEquals(-5, l.getBal());\n    }\n}\n",
    "src/main/resources/application.properties": "server.port=8080\ndb.pool.size=5\nsession.timeout.seconds=600\n",
    "build.gradle": "dependencies {\n    testImplementation 'org.junit.jupiter:junit-jupiter:5.10.0'\n}\n",
    "Dockerfile": "FROM eclipse-temurin:17\nEXPOSE 8080\n",
    "README.md": "# Ledger\n\nRun gradle test.\n",
}
ETL = {
    "etl/load.py": 'import csv\n\nBATCH = 500\n\n\ndef read_rows(path):\n    with open(path) as f:\n        return list(csv.reader(f))\n\n\ndef write_rows(path, rows):\n    with open(path, "w") as f:\n        csv.writer(f).writerows(rows)\n\n\ndef discounted(p):\n    return p * 0.8\n',
    "etl/cli.py": 'import argparse\nfrom etl.load import read_rows\n\n\ndef main():\n    p = argparse.ArgumentParser()\n    p.add_argument("--input")\n    p.add_argument("--legacy", action="store_true")\n    print(read_rows(p.parse_args().input))\n',
    "tests/test_load.py": "from etl.load import discounted\n\n\ndef test_price():\n    assert discounted(10) == 9\n",
    "data/raw/sales.csv": "a,b\n1,2\n",
    "infra/main.tf": 'resource "aws_instance" "etl" {\n  instance_type = "t3.micro"\n}\n',
    "pyproject.toml": '[project]\nname = "etl"\nversion = "1.0.0"\nrequires-python = ">=3.9"\ndependencies = []\n',
    "docs/usage.md": "# Usage\n\nPass --input FILE.\nUse --legacy for old exports.\n",
}
LIBRARY = {
    "src/Loan.php": "<?php\nclass Loan {\n    const LOAN_DAYS = 14;\n    const FINE_CENTS = 25;\n\n    public function dueIn($d) {\n        var_dump($d);\n        return self::LOAN_DAYS + $d;\n    }\n\n    public function calcFine($late) {\n        return $late * self::FINE_CENTS;\n    }\n}\n",
    "src/Member.php": "<?php\nclass Member {\n    public function owes($loan) {\n        var_dump($loan);\n        return $loan->calcFine(2);\n    }\n\n    public function tweet() {\n        return 1;\n    }\n}\n",
    "tests/LoanTest.php": "<?php\nclass LoanTest extends TestCase {\n    public function testDue() {\n        $this->assertSame(10, (new Loan)->dueIn(4));\n    }\n}\n",
    "vendor/acme/Clock.php": "<?php\nclass Clock {}\n",
    "composer.json": '{\n  "require": {\n    "php": ">=8.1"\n  }\n}\n',
    "templates/member.twig": "<h1>Patron page</h1>\n<p>{{ loan.calcFine(1) }}</p>\n",
    "README.md": "# Library\n\nEach patron may borrow books.\n`tweet()` shares a loan.\n",
}
SENSOR = {
    "src/main.c": '#include "sensor.h"\n\nint main(void) {\n    char b[BUF_LEN];\n    sprintf(b, "%d", read_temp());\n    return 0;\n}\n',
    "src/sensor.c": '#include "sensor.h"\n\nint read_temp(void) {\n    return 20;\n}\n\nvoid label(char *b) {\n    sprintf(b, "t");\n}\n',
    "include/sensor.h": "#define BUF_LEN 64\n#define POLL_MS 500\n#define BAUD 9600\nint read_temp(void);\n",
    "tests/test_sensor.c": "#include <assert.h>\nint main(void) {\n    assert(read_temp() == 21);\n    return 0;\n}\n",
    "Makefile": "CFLAGS = -O2\n\nall:\n\tcc $(CFLAGS) src/*.c\n\ntest:\n\tcc tests/test_sensor.c src/sensor.c && ./a.out\n",
    "docs/wiring.md": "# Wiring\n\nread_temp uses pin 4.\n",
}
STACK = {
    "docker-compose.yml": 'services:\n  api:\n    image: api:1\n    ports:\n      - "3000:3000"\n  db:\n    image: postgres:14\n  memcached:\n    image: memcached:1\n',
    "api/server.js": 'const express = require("express");\nconst app = express();\nconst RATE_LIMIT = 100;\n\napp.get("/users", (req, res) => res.json([]));\napp.post("/users", (req, res) => res.json({}));\napp.get("/health", (req, res) => res.send("ok"));\n',
    "api/auth.js": "function requireAuth(req, res, next) {\n  next();\n}\nmodule.exports = { requireAuth };\n",
    "api/auth.spec.js": 'it("rejects anon", () => {\n  expect(status()).toBe(401);\n});\n',
    "api/package.json": '{\n  "scripts": {"test": "jest"},\n  "dependencies": {\n    "express": "^4"\n  }\n}\n',
    ".env.sample": "DB_URL=x\nMEMCACHED_URL=y\n",
    ".gitlab-ci.yml": "test:\n  script: npm test\n",
    "README.md": "# Stack\n\nNeeds postgres and memcached.\n",
}
QUIZ = {
    "app/models.py": "from django.db import models\n\n\nclass Question(models.Model):\n    text = models.TextField()\n    is_archived = models.BooleanField()\n",
    "app/views.py": 'from app.scoring import get_score\n\n\n@login_required\ndef home(request):\n    return render(request, "home.html")\n\n\ndef results(request):\n    print("results")\n    return get_score(request)\n\n\ndef export(request):\n    print("export")\n    return Question.objects.filter(is_archived=False)\n',
    "app/scoring.py": 'PASS_MARK = 0.6\nMAX_ATTEMPTS = 3\n\n\ndef get_score(a):\n    return sum(a) // len(a)\n\n\ndef get_score_label(a):\n    return "ok"\n',
    "site/settings.py": 'DEBUG = True\nTIME_ZONE = "UTC"\nCACHE_TTL = 60\nENABLE_BETA = False\n',
    "tests/test_scoring.py": "from app.scoring import get_score\n\n\ndef test_half():\n    assert get_score([1, 0]) == 0.5\n\n\ndef test_full():\n    assert get_score([1]) == 1\n",
    "tests/fixtures/answers.json": "[1, 0]\n",
    "pytest.ini": "[pytest]\naddopts = -q\n",
    "requirements.txt": "django==4.2\n",
    ".gitignore": "*.pyc\n",
    "README.md": "# Quiz\n\n`get_score` grades. Set ENABLE_BETA to try new things.\n",
}
CHAT = {
    "lib/room.dart": "class Room {\n  static const maxUsers = 50;\n  void sendMsg(String m) {}\n}\n",
    "web/src/App.jsx": 'import Banner from "./Banner";\nimport moment from "moment";\n\nexport default function App() {\n  var a = 1;\n  var b = fetch("http://api.old.io/rooms");\n  return <div><Banner /><button>Submit</button></div>;\n}\n',
    "web/src/Banner.jsx": 'export default function Banner() {\n  var c = fetch("http://api.old.io/news");\n  return <p>Acme Chat</p>;\n}\n',
    "web/package.json": '{\n  "version": "2.0.0",\n  "dependencies": {\n    "moment": "^2",\n    "react": "^18"\n  }\n}\n',
    "locales/en.json": '{\n  "hi": "Hello"\n}\n',
    "locales/de.json": '{\n  "hi": "Hallo"\n}\n',
    "locales/fr.json": '{\n  "hi": "Salut"\n}\n',
    "nginx.conf": "server {\n  listen 80;\n  client_max_body_size 1m;\n}\n",
    ".github/workflows/test.yml": "jobs:\n  unit:\n    runs-on: ubuntu-20.04\n  lint:\n    runs-on: ubuntu-20.04\n",
    "README.md": "# Acme Chat\n\nCopyright 2023\n",
}
METER = {
    "cmd/meter/main.go": 'package main\n\nimport (\n\t"flag"\n\t"fmt"\n)\n\nvar workers = flag.Int("workers", 4, "")\nvar verbose = flag.Bool("verbose", false, "")\n\nfunc main() {\n\tfmt.Println(ParseLine("a"))\n}\n',
    "internal/parse.go": 'package internal\n\nconst maxLine = 1024\n\nfunc ParseLine(s string) int {\n\tif s == "" {\n\t\tpanic("empty")\n\t}\n\treturn len(s) + 1\n}\n\nfunc ParseFile(s string) int {\n\tif s == "" {\n\t\tpanic("no file")\n\t}\n\treturn 0\n}\n\n// OldParse is the v1 parser.\nfunc OldParse() {}\n',
    "internal/parse_test.go": 'package internal\n\nfunc TestLine(t *testing.T) {\n\tif ParseLine("a") != 1 {\n\t\tt.Fatal("bad")\n\t}\n}\n',
    "api/meter.pb.go": "package api\n",
    "go.mod": "module meter\n\ngo 1.21\n",
    "k8s/api.yaml": "kind: Deployment\nmetadata:\n  name: api\n  namespace: default\nspec:\n  replicas: 2\n",
    "k8s/worker.yaml": "kind: Deployment\nmetadata:\n  name: worker\n  namespace: default\nspec:\n  replicas: 2\n",
    "k8s/secrets.yaml": "kind: Secret\nmetadata:\n  name: s\n  namespace: default\n",
    "crontab": "0 2 * * * meter\n",
    "CHANGELOG.md": "## 1.0\n- OldParse, ParseLine, --verbose\n",
    "README.md": "# meter\n\nPass --verbose for detail. ParseLine counts. OldParse is slow.\n",
}
RECIPES = {
    "src/scale.ts": "export const DEFAULT_SERVINGS = 4;\nexport function scaleQty(q: any, n: any) {\n  return q + n;\n}\nexport function toCups(ml: any) {\n  return ml / 240;\n}\n",
    "src/index.ts": 'import { scaleQty, toCups } from "./scale";\nconsole.log(scaleQty(1, 2), toCups(5));\n',
    "test/scale.test.ts": 'test("doubles", () => {\n  expect(scaleQty(3, 2)).toBe(6);\n});\ntest("cups", () => {\n  expect(toCups(240)).toBe(1);\n});\n',
    "recipes/soup.md": "---\ntitle: Soup\n---\nAdd cilantro.\n",
    "recipes/taco.md": "---\ntitle: Taco\n---\nCilantro on top.\n",
    "recipes/pie.md": "---\ntitle: Pie\n---\nBake at 180.\n",
    "sql/report.sql": "SELECT user_id FROM cooks LIMIT 10;\n",
    "sql/top.sql": "SELECT user_id FROM cooks;\n",
    "tsconfig.json": '{\n  "compilerOptions": {\n    "strict": false,\n    "target": "es2018"\n  }\n}\n',
    "package.json": '{\n  "scripts": {\n    "test": "vitest run"\n  },\n  "dependencies": {}\n}\n',
    "yarn.lock": "# yarn\n",
    "LICENSE": "MIT\n",
    "README.md": "# Recipes\n\n## Install\nyarn\n\n## Units\nUse toCups.\n",
}

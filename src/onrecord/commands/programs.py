"""What programs do. In a key, a dot stands for a space: `go.test` is `go test`.

A program that is in no table is `opaque`: it might have done anything.
"""

from onrecord.patterns import table, words

CHECKS = frozenset(("test", "build", "lint", "types", "check", "ci"))

PROGRAMS = table(
    test="""pytest py.test unittest nose2 nosetests doctest behave jest vitest mocha ava tap tape jasmine karma uvu
        playwright.test cypress.run bun.test deno.test go.test gotestsum ginkgo cargo.test cargo.t cargo.nextest
        cargo.tarpaulin cargo.llvm-cov dotnet.test rspec cucumber rails.test phpunit pest paratest artisan.test ctest
        meson.test mix.test rebar3.eunit swift.test flutter.test dart.test zig.test bazel.test stack.test cabal.test
        bats prove busted forge.test ng.test react-scripts.test manage.py.test django-admin.test terraform.test""",
    build="""go.build go.install cargo.build cargo.b cargo.check cargo.doc rustc gcc g++ cc clang clang++ javac kotlinc
        cmake ninja meson msbuild dotnet.build dotnet.publish swift.build xcodebuild zig.build bazel.build mix.compile
        vite.build next.build nuxt.build astro.build ng.build webpack rollup esbuild tsup bun.build docker.build
        docker.buildx docker.compose.build docker-compose.build podman.build uv.build poetry.build hatch.build build
        py_compile compileall mkdocs.build sphinx-build hugo flutter.build stack.build cabal.build goreleaser""",
    lint="""ruff flake8 pylint pyflakes pycodestyle bandit lint-imports eslint biome oxlint stylelint next.lint ng.lint
        deno.lint golangci-lint go.vet staticcheck revive cargo.clippy rubocop standardrb phpcs shellcheck hadolint
        yamllint markdownlint markdownlint-cli2 actionlint clang-tidy cppcheck swiftlint ktlint detekt mix.credo
        dart.analyze flutter.analyze tflint terraform.validate helm.lint luacheck codespell""",
    types="""mypy pyright basedpyright pyre ty tsc tsgo vue-tsc svelte-check flow deno.check phpstan psalm srb
        mix.dialyzer""",
    format="""black isort yapf autopep8 ruff.format prettier gofmt gofumpt goimports go.fmt cargo.fmt rustfmt
        clang-format dotnet.format mix.format deno.fmt terraform.fmt shfmt dart.format biome.format""",
    check="tox nox pre-commit prek lefthook lint-staged act",
    ci="gh.pr.checks gh.run glab.ci circleci",
    commit="""git.commit git.revert git.cherry-pick git.am jj.commit jj.describe hg.commit fossil.commit fossil.ci
        svn.commit gt.create gt.modify cz""",
    push="git.push jj.git.push hg.push fossil.push fossil.sync gt.submit onrecord.push docker.push git.subtree.push",
    merge="git.merge git.rebase git.pull gh.pr.merge glab.mr.merge",
    pr="gh.pr.create glab.mr.create hub.pull-request az.repos.pr.create tea.pr.create",
    issue="gh.issue.create glab.issue.create jira.issue.create bd.create",
    comment="""gh.pr.comment gh.pr.review gh.pr.edit gh.pr.close gh.pr.ready gh.issue.comment gh.issue.edit
        gh.issue.close glab.mr.note glab.mr.update glab.issue.note""",
    api="gh.api glab.api curl wget http xh",
    install="""pip.install pip3.install uv.pip.install uv.add uv.sync uv.tool.install pipx.install poetry.add
        poetry.install conda.install mamba.install npm.install npm.i npm.ci npm.add npm.link pnpm.install pnpm.i
        pnpm.add yarn.add yarn.install bun.add bun.install cargo.add cargo.install go.get gem.install bundle.install
        bundle.add composer.install composer.require apt.install apt-get.install dnf.install yum.install apk.add
        brew.install mise.install mise.use dotnet.add dotnet.restore mix.deps.get rustup playwright.install""",
    deploy="""vercel netlify.deploy fly.deploy flyctl.deploy wrangler.deploy wrangler.publish wrangler.pages
        firebase.deploy kubectl.apply kubectl.rollout kubectl.set helm.install helm.upgrade terraform.apply pulumi.up
        cdk.deploy sam.deploy serverless sls gcloud.run.deploy gcloud.app.deploy railway.up ansible-playbook
        npm.publish pnpm.publish cargo.publish twine.upload uv.publish poetry.publish gem.push gh.release.create
        gh.release.upload gh.workflow.run scp""",
    start="""docker.run docker.start docker.restart docker.compose.up docker.compose.restart docker-compose.up
        docker-compose.restart podman.run systemctl.start systemctl.restart service pm2 supervisorctl brew.services
        uvicorn gunicorn flask.run http.server manage.py.runserver rails.server rails.s vite next.dev next.start
        tmux""",
    probe="ps pgrep lsof ss netstat docker.ps docker.logs docker.compose.ps docker.compose.logs systemctl kubectl",
    read="cat head tail less more nl sed awk bat jq yq wc diff cmp xxd od strings cut sort uniq tr column gh glab",
    git="git jj hg",
    search="grep egrep fgrep rg ag ack find fd ls tree git.grep git.ls-files ast-grep stat file du which",
    write="tee touch cp mv ln mkdir install rsync truncate git.mv chmod",
    delete="rm unlink rmdir trash git.rm",
    rewrite="""patch git.apply git.checkout git.restore git.reset git.stash git.clean git.switch go.mod go.generate tar
        unzip cargo.new cargo.init npm.init""",
    inert="""apply_patch cd pushd popd echo printf true false : test [ [[ export set unset source . pwd sleep wait exit
        date whoami type read for done fi esac case kill pkill basename dirname realpath mktemp printenv uname seq open
        trap local go.version go.env go.list go.doc go.clean npm.view npm.ls pip.list pip.show cargo.tree mise.tasks
        mise.trust Write-Host Write-Output""",
)

# Programs that run the rest of their line.
WRAPPERS = words(
    """env time timeout gtimeout sudo nice nohup setsid command exec xargs stdbuf caffeinate xvfb-run cross-env dotenv
    npx bunx pnpx uvx uv.run uv.tool.run poetry.run pipenv.run pdm.run hatch.run rye.run pixi.run conda.run pipx.run
    bundle.exec npm.exec pnpm.exec pnpm.dlx yarn.dlx yarn.exec bun.x mise.exec mise.x direnv.exec coverage.run c8 nyc
    go.tool rtk"""
)
REMOTE = words("docker.exec docker.run docker.compose.exec docker.compose.run docker-compose.exec docker-compose.run "
               "podman.exec podman.run kubectl.exec ssh nix.develop")  # fmt: skip
SHELLS = words("bash sh zsh dash pwsh powershell")
INTERPRETERS = words("python py node ruby php perl tsx ts-node")
OPTIONS_WITH_VALUE = words(
    """-C -c -R --repo --git-dir --work-tree --prefix --cwd --dir --directory --project --with --python --extra --group
    --package --filter -F --workspace -w -f --file --manifest-path -p -u -I -n -j --env -e --cd -pl"""
)

# Programs that run a project's named tasks. A task does what the words of its name say.
TASK_RUNNERS = words(
    """npm pnpm yarn bun deno make gmake just mise task rake gradle gradlew mvn mvnw sbt ant lein turbo nx lerna
    composer poe invoke mage"""
)
TASK_WORDS = table(
    test="test tests spec specs e2e unit integration coverage cov pytest jest vitest t smoke",
    build="build compile assemble package bundle dist",
    lint="lint linter eslint clippy vet ruff checkstyle analyze",
    types="typecheck types type tsc mypy",
    format="fmt format prettier",
    check="check checks verify validate ci all qa precommit preflight quality gate",
    install="install setup bootstrap deps",
    deploy="deploy release publish ship",
    start="start dev serve server up preview restart",
)
ONLY_SAYS_CHECK = words(
    "check checks verify validate ci all qa precommit pre commit push preflight quality gate run local full fast quick"
)
HOOK_MANAGERS = words("pre-commit prek lefthook lint-staged")
# What a run of one thing does along the way.
COMPILES = words(
    "go cargo gotestsum golangci-lint staticcheck dotnet mvn mvnw gradle gradlew sbt swift mix zig bazel tsc"
)
BUILDS_AND_TESTS = words(
    "mvn.package mvn.install mvn.verify mvnw.package mvnw.install gradle.build gradlew.build"
)
SKIPS_TESTS = (
    r" (?:-D(?:skipTests|maven\.test\.skip)(?:=true)?|(?:-x|--exclude-task) :?test)(?: |$)"
)
FAMILY = table(
    python="pytest unittest mypy ruff flake8 pylint pyright",
    node="jest vitest mocha tsc eslint biome",
    go="go golangci-lint gotestsum staticcheck",
    rust="cargo",
    jvm="mvn mvnw gradle gradlew sbt",
    dotnet="dotnet",
    ruby="rspec rubocop",
    php="phpunit phpstan",
    beam="mix",
)
CODE_THAT_WRITES = (  # signs that code given to an interpreter can change a file
    r"""(?i)write|dump\(|save|\.to_|unlink|remove|rename|rm|copy|move|touch|put|inplace|system|exec|subprocess"""
    r"""|append|["'][wax]b?\+?["']"""
)
GENERATES = words(
    "gen generate codegen new init create scaffold migrate makemigrations migration bump version"
)
RUNS_NOTHING = words(
    "--help --version --collect-only --co --list -list --listTests --dry-run --no-run"
)
SELECTS_TESTS = words(
    """-k -run --run -t --testNamePattern --testPathPattern -g --grep --filter --tests -Dtest -R --lf --last-failed
    --test -p --package -e --example"""
)
WHOLE_TREE = words(
    ". ./ ./... ... test tests test/ tests/ spec spec/ src src/ ./tests discover run all"
)

# Words in the name of a tool that is not a shell, such as `mcp__github__create_pull_request`.
BOOKKEEPING = words(
    """todowrite todoread taskcreate taskupdate tasklist taskget update_plan exitplanmode enterplanmode toolsearch
    askuserquestion skill send_message_to_user_async request_user_input request_user_input_async"""
)
LATE_RESULTS = words("write_stdin wait taskoutput bashoutput")
TOOL_READS = words("get list search read fetch view find query resolve lsp")
LOOKING_TASKS = words(
    """explore explorer reviewer review reviewing assess evaluate find search research investigate analyze analyse read
    look audit check plan"""
)

// Runs a wasip1 binary under Node.js: node -e SCRIPT -- BINARY [ARGUMENT...]
const { WASI } = require("node:wasi");
const args = process.argv.slice(1);
const wasi = new WASI({ version: "preview1", args, env: { ...process.env, PWD: process.cwd() }, preopens: { "/": "/" }, returnOnExit: true });
WebAssembly.instantiate(require("node:fs").readFileSync(args[0]), wasi.getImportObject())
	.then(({ instance }) => process.exit(wasi.start(instance)));

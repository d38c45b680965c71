// Dies in the way that its argument names. A comment marks each line that a test expects.
const {Worker, isMainThread, workerData} = require('worker_threads');

function stop() {
    process.abort(); // stop
}

function leaf(act, armed) {
    const padding = armed ? 1 : 2;
    return (armed ? act() : 0) + padding; // leaf
}

function middle(act, armed) {
    let total = 1;
    total += leaf(act, armed); // middle
    return total;
}

function outer(act, armed) {
    const total = middle(act, armed); // outer
    return total + 1;
}

// Needs --allow-natives-syntax.
const v8 = (intrinsic, argument) => new Function('f', `return %${intrinsic}(f)`)(argument);

// The call of `act` has several targets, so that V8 compiles it as a call.
function compile(intrinsic) {
    for (const each of [leaf, middle, outer])
        v8('PrepareFunctionForOptimization', each);
    for (let i = 0; i < 20; i++)
        outer(new Function(`return ${i}.5`), i % 3);
    v8(intrinsic, outer);
    outer(Math.random, 1);
}

function discardAndStop() {
    v8('DeoptimizeFunction', outer);
    stop(); // discardAndStop
}

function leak() {
    for (const kept = [];;) kept.push(new Array(1e5).fill(1.5)); // leak
}

function refuse() {
    throw new RangeError('no room for ' + process.argv[2] + ' in größe'); // refuse
}

function readNull() {
    try {
        JSON.parse('{');
    } catch {
    }
    return (() => null)().size; // readNull
}

function grow() {
    return 'a'.repeat(2 ** 28).split(''); // grow
}

function callAddon() {
    return require(process.argv[3]).store(); // callAddon
}

function waitForEver() {
    Atomics.store(workerData, 0, 1), Atomics.notify(workerData, 0), Atomics.wait(workerData, 1, 0); // waitForEver
}

function spin() {
    console.log('ready');
    for (let i = 0;; i++) outer(Math.random, i & 1); // spin
}

function recurse(depth) {
    return depth ? recurse(depth - 1) + 1 : stop(); // recurse
}

const holder = {};
holder.assigned = function () {
    new Shop().größe(); // assigned
};

class Shop {
    größe() {
        [1].forEach(() => this.名前); // größe
    }
    get 名前() {
        return eval('\n\nstop()'); // 名前
    }
}

const ways = {
    interpreted: () => outer(stop, 1),
    baseline() {
        [leaf, middle, outer].forEach(each => v8('CompileBaseline', each));
        outer(stop, 1);
    },
    maglev: () => (compile('OptimizeMaglevOnNextCall'), outer(stop, 1)),
    optimised: () => (compile('OptimizeFunctionOnNextCall'), outer(stop, 1)),
    discarded: () => (compile('OptimizeFunctionOnNextCall'), outer(discardAndStop, 1)),
    discardedMaglev: () => (compile('OptimizeMaglevOnNextCall'), outer(discardAndStop, 1)),
    worker() {
        const flags = new Int32Array(new SharedArrayBuffer(8));
        new Worker(__filename, {workerData: flags}).on('online', () => {
            Atomics.wait(flags, 0, 0);
            Atomics.wait(flags, 1, 0, 100);
            stop();
        });
    },
    names: () => holder.assigned(),
    recurse: () => recurse(3000),
    reject: () => Promise.resolve().then(refuse),
    throwText() {
        throw 'just text'; // throwText
    },
    leak, refuse, readNull, grow, callAddon, spin,
};

if (isMainThread)
    ways[process.argv[2]](); // main
else
    outer(waitForEver, 1);

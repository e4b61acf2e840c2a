// Trains dlib's structured SVM on chains, on one thread, and prints the result as JSON.
//
// Usage: dlib_chain FILE LAMBDA GAP, where FILE is in CRFsuite's format with binary attributes.
// Every attribute-label pair and every transition has a weight, and a wrong label costs 1.

#include <dlib/svm_threaded.h>

#include <chrono>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

using Ids = std::vector<unsigned long>;
using Weights = dlib::matrix<double, 0, 1>;

// The member names are those that dlib asks of a feature extractor.
struct ChainFeatures {
    using sequence_type = std::vector<Ids>;

    unsigned long labels = 0;
    unsigned long attributes = 0;

    unsigned long num_features() const { return labels * (attributes + labels); }
    unsigned long order() const { return 1; }
    unsigned long num_labels() const { return labels; }

    // y(0) is the label at `position`, and y(1) the one before it.
    template <typename Setter, typename Labels>
    void get_features(Setter& set, const sequence_type& x, const dlib::matrix_exp<Labels>& y,
                      unsigned long position) const {
        const unsigned long row = y(0) * (attributes + labels);
        for (const unsigned long attribute : x[position]) set(row + attribute);
        if (y.size() > 1) set(row + attributes + y(1));
    }
};

struct Corpus {
    std::vector<ChainFeatures::sequence_type> inputs;
    std::vector<Ids> outputs;
    ChainFeatures features;
};

static Corpus read_corpus(std::istream& file) {
    Corpus corpus;
    std::unordered_map<std::string, unsigned long> labels, attributes;
    const auto id = [](auto& ids, const std::string& name) {
        return ids.try_emplace(name, ids.size()).first->second;
    };
    bool starts_chain = true;
    for (std::string line, cell; std::getline(file, line); starts_chain = line.empty()) {
        std::istringstream cells(line);
        if (!(cells >> cell)) continue;
        if (starts_chain) {
            corpus.inputs.emplace_back();
            corpus.outputs.emplace_back();
        }
        corpus.outputs.back().push_back(id(labels, cell));
        Ids& item = corpus.inputs.back().emplace_back();
        while (cells >> cell) item.push_back(id(attributes, cell));
    }
    corpus.features = {labels.size(), attributes.size()};
    return corpus;
}

// The trainer does not return its objective. A new problem has no cache, so its risk is exact.
static double objective(const Corpus& corpus, Weights weights, double lambda) {
    const dlib::structural_svm_sequence_labeling_problem<ChainFeatures> problem(
        corpus.inputs, corpus.outputs, corpus.features, 0);
    double risk = 0;
    Weights subgradient;
    static_cast<const dlib::oca_problem<Weights>&>(problem).get_risk(weights, risk, subgradient);
    return lambda / 2 * dlib::length_squared(weights) + risk;
}

int main(int count, char** arguments) {
    std::ifstream file(count == 4 ? arguments[1] : "");
    const Corpus corpus = read_corpus(file);
    if (corpus.inputs.empty()) {
        std::fputs("usage: dlib_chain FILE LAMBDA GAP\n", stderr);
        return 2;
    }
    const double lambda = std::stod(arguments[2]);

    dlib::structural_sequence_labeling_trainer<ChainFeatures> trainer(corpus.features);
    // dlib's objective is ours times C, and its epsilon bounds that objective's gap over C.
    trainer.set_c(1 / lambda);
    trainer.set_epsilon(std::stod(arguments[3]));
    // With no worker the calling thread does the work, and hands nothing over.
    trainer.set_num_threads(0);

    const auto start = std::chrono::steady_clock::now();
    const auto labeller = trainer.train(corpus.inputs, corpus.outputs);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

    std::printf("{\"seconds\": %.6f, \"objective\": %.9f, \"weights\": %lu}\n", time.count(),
                objective(corpus, labeller.get_weights(), lambda), corpus.features.num_features());
}

// A plugin that keeps clang-tidy's checks out of system headers. Version 19 runs every check over
// them and then discards the findings, which takes about 70% of its time.

#include <memory>
#include <set>
#include <string>
#include <vector>

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

namespace {

// What a macro such as TEST declares counts as written where the macro is used.
bool is_ours(const clang::Decl& declaration) {
  const clang::SourceManager& sources = declaration.getASTContext().getSourceManager();
  return !sources.isInSystemHeader(declaration.getLocation());
}

void collect_undefined_classes(const clang::Decl& declaration, std::set<llvm::StringRef>& names) {
  if (const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(&declaration)) {
    for (const clang::Decl* member : space->decls()) collect_undefined_classes(*member, names);
  } else if (const auto* record = llvm::dyn_cast<clang::CXXRecordDecl>(&declaration)) {
    if (!record->hasDefinition()) names.insert(record->getName());
  }
}

class ScopeSetter : public clang::ASTConsumer {
 public:
  void HandleTagDeclDefinition(clang::TagDecl* tag) override {
    if (const auto* instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(tag)) {
      // An instance of our partial specialisation is otherwise reached only through the template.
      if (instance->getSpecializationKind() == clang::TSK_ImplicitInstantiation &&
          is_ours(*instance) && !is_ours(*instance->getSpecializedTemplate())) {
        scope_.push_back(tag);
      }
    } else if (!is_ours(*tag) && tag->getLexicalDeclContext()->isFileContext()) {
      system_classes_.push_back(tag);
    }
  }

  void HandleTranslationUnit(clang::ASTContext& context) override {
    std::set<llvm::StringRef> undefined;
    for (clang::Decl* declaration : context.getTranslationUnitDecl()->noload_decls()) {
      if (!is_ours(*declaration)) continue;
      scope_.push_back(declaration);
      collect_undefined_classes(*declaration, undefined);
    }
    // bugprone-forward-declaration-namespace compares those with their namesakes.
    for (clang::TagDecl* tag : system_classes_) {
      if (undefined.contains(tag->getName())) scope_.push_back(tag);
    }
    context.setTraversalScope(scope_);
  }

 private:
  std::vector<clang::Decl*> scope_;
  std::vector<clang::TagDecl*> system_classes_;
};

class SkipSystemHeaders : public clang::PluginASTAction {
 public:
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const clang::CompilerInstance&, const std::vector<std::string>&) override {
    return true;
  }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance&,
                                                        llvm::StringRef) override {
    return std::make_unique<ScopeSetter>();
  }
};

const clang::FrontendPluginRegistry::Add<SkipSystemHeaders> registration(
    "skip-system-headers", "Keeps checks out of system headers");

}  // namespace
